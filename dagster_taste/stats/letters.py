"""Significance letters: two products share a letter exactly when they are not called different."""

from collections.abc import Iterable, Sequence
from string import ascii_lowercase


def letters(ranked: Sequence[int], different: Iterable[tuple[int, int]]) -> dict[int, str]:
    """For products ranked from the highest down. After z come a2, b2 and so on."""
    groups = {frozenset(ranked)}
    for a, b in different:
        whole = {group for group in groups if a in group and b in group}
        groups -= whole
        parts = {group - {product} for group in whole for product in (a, b)}
        groups |= {part for part in parts if not any(part < other for other in groups | parts)}
    rank = {product: place for place, product in enumerate(ranked)}
    ordered = sorted(groups, key=lambda group: sorted(map(rank.__getitem__, group)))
    names = [ascii_lowercase[i % 26] + str(i // 26 + 1) * (i >= 26) for i in range(len(ordered))]
    return {
        product: "".join(n for n, group in zip(names, ordered, strict=True) if product in group)
        for product in ranked
    }
