"""E-mail addresses, which are never stored. What precedes the @ stands for one."""

import re

_AT, _WORD = r"[@＠]|[\[({]at[\])}]", r"[\w-]{1,63}"
_ADDRESS = re.compile(
    rf"(?<=[\w\"])(?:{_AT}|%40)(?:{_WORD}\.){{1,8}}[^\W\d_]{{2,}}\b", re.IGNORECASE
)
# A person's label can be read more freely: "Stored at St.Louis" is a product, but no panelist.
_DOT = r"(?:[.,]|\s?[\[({]dot[\])}]\s?|\sdot\s)"
_PERSON = re.compile(
    rf"(?<![\w.+'%-])'?(\w[\w.+'%-]{{0,63}})\"?"
    rf"(?:\s?(?:{_AT}|%40)\s?(?=[\w.,-]{{0,63}}[^\W\d_]{{2}})|\sat\s(?={_WORD}{_DOT}\w))"
    rf"({_WORD}(?:{_DOT}{_WORD}){{0,8}})",
    re.IGNORECASE,
)


def without_domains(text: str) -> str:
    """Any text, with `ann@example.org` as `ann`."""
    return _ADDRESS.sub("", text)


def person(label: str) -> tuple[str, str]:
    """A panelist's name and domain. `Ann Lee <ann@example.org>` is `ann` at `example.org`."""
    found = _PERSON.search(label)
    return (found[1], found[2].casefold()) if found else (without_domains(label), "")
