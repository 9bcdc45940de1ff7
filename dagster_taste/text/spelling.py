"""Matching names as people write them: in any case, and with `*` as a wildcard."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

# Food labs write CIELAB's axes with a star, and do not mean every attribute that starts with a.
_COLOUR_AXES = ("L*", "a*", "b*")


def folded(label: str) -> str:
    """A label without case or stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def natural(label: str | None) -> tuple[str, str]:
    """A key that sorts as people count: day2 before day10."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), (label or "").casefold()), label or ""


def whole_word(pattern: str) -> str:
    """The regular expression, where no letter or digit stands beside it."""
    return rf"(?<![^\W_])(?:{pattern})(?![^\W_])"


def matches(names: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """For each label that one of the names fits, the name that fits it best.

    An exact name beats a wildcard, and a longer wildcard a shorter one. A name that is a label,
    letter for letter, means only that label.
    """
    names, labels = list(names), list(labels)
    if not names:
        return {}
    exact, spellings = set(names) & set(labels), set(map(folded, labels))
    loose = {folded(name): name for name in names if name not in exact}
    wild = [
        (name, _wildcard(name))
        for name in sorted(names, key=lambda name: -len(name.replace("*", "")))
        if "*" in name and folded(name) not in spellings and name not in _COLOUR_AXES
    ]
    found = {}
    for label in labels:
        name = label if label in exact else loose.get(folded(label))
        if name := name or next((n for n, fits in wild if fits.fullmatch(_spaced(label))), None):
            found[label] = name
    return found


def new_names(renames: Mapping[str, str], labels: Iterable[str]) -> dict[str, str]:
    """What each renamed label becomes. A `*` in a new name is what a wildcard stood for."""
    found = {}
    for label, name in matches(renames, labels).items():
        new, wild = renames[name], _wildcard(name).fullmatch(_spaced(label))
        if wild and folded(name) != folded(label):
            first, *rest = new.split("*", len(wild.groups()))
            new = first + "".join(map(str.__add__, wild.groups(), rest))
        found[label] = new.strip() or label
    return found


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _wildcard(name: str) -> re.Pattern[str]:
    return re.compile("(.*?)".join(map(re.escape, _spaced(name).split("*"))), re.IGNORECASE)
