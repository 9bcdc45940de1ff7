"""Compiling, with a makefile in place of CmdStan's."""

import pytest

from dagster_taste.errors import ToolchainError
from dagster_taste.inference.programs import compiled
from dagster_taste.inference.toolchain import Toolchain


def test_a_failed_compile_says_why_and_the_next_one_gets_the_options(tmp_path, monkeypatch):
    monkeypatch.setenv("TASTE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "stanc").write_text("#!/bin/sh\n")
    (tmp_path / "bin" / "stanc").chmod(0o755)
    rule = "CMDSTAN_VERSION := 2.39.0\n%: %.stan\n\t"
    (tmp_path / "makefile").write_text(rule + "echo out of memory; false\n")
    with pytest.raises(ToolchainError, match="out of memory"):
        compiled("profiling", Toolchain(tmp_path))

    recipe = "printf '#!/bin/sh\\n# %s' '$(STANCFLAGS)' >$@; chmod +x $@\n"
    (tmp_path / "makefile").write_text(rule + recipe)
    compiled("profiling", Toolchain(tmp_path))
    (executable,) = (tmp_path / "cache").glob("models/*/*")
    assert "--O1" in executable.read_text()
