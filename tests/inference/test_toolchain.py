import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dagster_taste.errors import ToolchainError
from dagster_taste.inference import toolchain


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TASTE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CMDSTAN", raising=False)


def test_an_unreachable_channel_says_what_to_set(tmp_path, monkeypatch):
    monkeypatch.setenv("TASTE_CONDA_CHANNEL", (tmp_path / "no-channel").as_uri())
    with pytest.raises(ToolchainError, match="set CMDSTAN"):
        toolchain.find_toolchain()


def test_two_first_uses_install_once(monkeypatch):
    installs = []

    def install(prefix):
        installs.append(prefix)
        time.sleep(0.3)
        prefix.mkdir()

    monkeypatch.setattr(toolchain, "_install", install)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: toolchain.find_toolchain(), range(2))
    assert first == second
    assert installs == [first.prefix]


def test_an_interrupted_install_starts_over(monkeypatch):
    def interrupted(prefix):
        (prefix / "half").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(toolchain, "_install", interrupted)
    with pytest.raises(KeyboardInterrupt):
        toolchain.find_toolchain()
    monkeypatch.setattr(toolchain, "_install", lambda prefix: prefix.mkdir())
    assert [path.name for path in toolchain.find_toolchain().prefix.iterdir()] == ["installed"]


def test_the_users_own_cmdstan_is_used_or_refused_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with pytest.raises(ToolchainError, match="not a CmdStan installation"):
        toolchain.find_toolchain()
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.30.1\n")
    with pytest.raises(ToolchainError, match=r"2\.37 or newer"):
        toolchain.find_toolchain()
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.38.0\n")
    assert toolchain.find_toolchain().environment() == {"CMDSTAN": str(tmp_path.resolve())}
