import re
import tempfile
from pathlib import Path

import tomlkit

from dagster_taste.analysis.settings import load_lab_settings, study_settings


def settings_of(**keys):
    return study_settings(keys)


def lab_settings_of(**keys):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "lab.toml").write_text(tomlkit.dumps(keys))
        return load_lab_settings(Path(folder) / "lab.toml")


def trial(path, product="Green", answers=12):
    """Writes a same/different trial, which needs no sampler and so is quick."""
    pairs = [
        (product, "Black", "different"),
        (product, product, "same"),
        ("Black", "Black", "same"),
    ]
    rows = [",".join((f"P{n}", *pair)) for n in range(answers) for pair in pairs]
    path.write_text("\n".join(["panelist,product_a,product_b,answer", *rows]))
    return path


def examples(page):
    """The Python examples of a page of the manual."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)
