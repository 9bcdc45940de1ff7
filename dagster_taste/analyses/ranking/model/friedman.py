"""Friedman's exact p, by going through all the ways in which people could have ranked."""

from itertools import permutations

import numpy as np

# By the number of products, the most people. Beyond these, χ² is close, and counting is slow.
_MOST_PEOPLE = {2: 15, 3: 15, 4: 15, 5: 8, 6: 4}


def exact_p(ranks: np.ndarray) -> float | None:
    """For a small and complete table of people × products, with any ties; else None."""
    people, products = ranks.shape
    if not 1 < people <= _MOST_PEOPLE.get(products, 0) or not np.all(2 * ranks % 1 == 0):
        return None
    doubled, places = (2 * ranks).astype(int), (2 * people * products + 1) ** np.arange(products)
    sums, chance = np.zeros((1, products), int), np.ones(1)
    for own in doubled:
        orders = np.array(sorted(set(permutations(own))))
        # Which product has which sum does not matter, and sorting merges those cases.
        every = np.sort((sums[:, None] + orders).reshape(-1, products))
        _, first, same = np.unique(every @ places, return_index=True, return_inverse=True)
        sums, chance = every[first], np.bincount(same, chance.repeat(len(orders))) / len(orders)
    return float(chance[np.sum(sums**2, axis=1) >= np.sum(doubled.sum(axis=0) ** 2)].sum())
