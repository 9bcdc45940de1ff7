"""Each kind's settings. `make docs` writes them to docs/defaults.md."""

import json
from collections import defaultdict

from dagster_taste import kinds
from dagster_taste.settings import STUDY_ONLY, SettingsTable

_INTRODUCTION = """\
# Defaults

This page is generated from the code by `make docs`. [Settings](settings.md) explains the keys.
An empty default is unset, or worked out from the study.

| Key | Default | Allowed in `lab.toml` | Kinds |
|---|---|---|---|
"""


def defaults_page() -> str:
    users = defaultdict(list)
    for kind in kinds.registered():
        for name, field in kind.settings.model_fields.items():
            if name in kind.settings.UNUSED:
                continue
            keys = {name: field.get_default(call_default_factory=True)}
            if isinstance(keys[name], SettingsTable):
                keys = {f"{name}.{key}": value for key, value in keys[name]}
            for key, value in keys.items():
                default = f"`{json.dumps(value)}`" if value else ""
                users[key, default, "no" if STUDY_ONLY in field.metadata else "yes"] += kind.names
    return _INTRODUCTION + "".join(
        f"| `{key}` | {default} | {in_lab} | "
        f"{'all' if {*names} == {*kinds.names()} else ', '.join(names)} |\n"
        for (key, default, in_lab), names in sorted(users.items())
    )


if __name__ == "__main__":
    print(defaults_page(), end="")
