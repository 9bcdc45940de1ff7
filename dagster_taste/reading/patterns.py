"""Reading roles out of headers and paths, by patterns such as `{attribute}_{product}`."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from dagster_taste.text.spelling import folded

Labels = dict[str, str]
"""By role."""

_MOST_SPLITS = 100


class AmbiguousSplitError(Exception):
    """A text fits the pattern in two ways that group the texts differently."""

    def __init__(self, text: str, one: Labels, other: Labels) -> None:
        self.text, self.readings = text, (one, other)


def slots(pattern: str | None) -> list[str]:
    """The roles that a pattern names, each once."""
    return list(dict.fromkeys(re.findall(r"\{(\w+)\}", pattern or "")))


def split_all(pattern: str, texts: Iterable[str], never: str = "\0") -> dict[str, Labels]:
    """The labels in each text that fits. No label holds the character `never`.

    `Red_berry_B_7` can be cut in three places. The right cut gives labels that other texts share.
    """
    tokens = [token for token in re.split(r"(\{\w+\}|\*)", pattern.strip()) if token]
    splits = {
        text: found
        for text in texts
        if (found := list(map(_labels, islice(_splits(tokens, text, never), _MOST_SPLITS))))
    }
    votes: Counter[tuple[str, str]] = Counter()
    for found in splits.values():
        for labels in found:
            for role, label in labels.items():
                votes[role, folded(label)] += 1 / len(found)  # type: ignore[assignment]
    uses = Counter(
        use
        for found in splits.values()
        for use in {(role, folded(label)) for labels in found for role, label in labels.items()}
    )

    def support(labels: Labels) -> tuple[int, float]:
        keys = [(role, folded(label)) for role, label in labels.items()]
        return sum(uses[key] > 1 for key in keys), round(math.prod(votes[key] for key in keys), 9)

    def grouping(labels: Labels) -> list[int]:
        return [uses[role, folded(label)] for role, label in labels.items()]

    chosen = {}
    for text, found in splits.items():
        # What all the texts share goes to the attribute, where it does least harm.
        chosen[text] = best = max(found, key=lambda x: (support(x), len(x.get("attribute", ""))))
        for labels in found:
            if support(labels) == support(best) and grouping(labels) != grouping(best):
                raise AmbiguousSplitError(text, best, labels)
    return chosen


def widened(pattern: str) -> Iterator[str]:
    """The patterns in which one role takes two parts, as in `{attribute}_{product}_{product}`."""
    if between := re.search(r"\}([^{*]+)\{", pattern):
        for role in sorted(slots(pattern), key="attribute".__eq__):
            slot = f"{{{role}}}"
            yield pattern.replace(slot, slot + between[1] + slot, 1)


def _splits(tokens: list[str], text: str, never: str) -> Iterator[list[tuple[str, str]]]:
    if not tokens:
        yield from [] if text else [[]]
        return
    token, *rest = tokens
    if not _is_slot(token):
        if found := _literal(token).match(text):
            yield from _splits(rest, text[found.end() :], never)
        return
    # The text that must end it rules out most hopeless cuts at once.
    if rest and not _is_slot(rest[-1]) and not _literal(rest[-1]).search(text):
        return
    ends = [each.start() for each in _literal(rest[0]).finditer(text)] if rest else [len(text)]
    for end in ends[:20]:
        label = text[:end].strip()
        if token == "*" or (label and never not in label):
            for others in _splits(rest, text[end:], never):
                yield others if token == "*" else [(token[1:-1], label), *others]


def _is_slot(token: str) -> bool:
    return bool(re.fullmatch(r"\{\w+\}|\*", token))


def _literal(token: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, re.split(r"\s+", token))), re.IGNORECASE)


def _labels(parts: list[tuple[str, str]]) -> Labels:
    """The parts of a role that a pattern names twice are joined, as several columns are."""
    return {role: " ".join(text for r, text in parts if r == role) for role, _ in parts}
