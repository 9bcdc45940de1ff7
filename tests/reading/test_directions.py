"""What a header says about which end of its scale is best."""

import pytest

from dagster_taste.reading.directions import best_ends

LOW = """
Liking (1 is best)
Liking, 1 being the best
Liking (best = 1)
Liking (1: like extremely)
Liking (9 = dislike extremely)
Liking (1 = excellent, 5 = poor)
Liking (lower is better)
Liking (low scores are good)
Liking [1 best - 9 worst]
Liking (1-9, 9 = worst)
Rank (1 = most preferred)
Rank from best to worst
Rank_1_is_highest
Rank (1st = best)
"""
HIGH = """
Rank (4 is best)
Rank (1 = lowest)
Rank (worst = 1)
Rank (1 = least liked, 4 = most liked)
Rank (higher is better)
Rank, least to most sweet
Rank (best: 4)
Rank (low to high)
Liking (1 = dislike extremely, 5 = neither like nor dislike, 9 = like extremely)
Liking (1 = do not like at all, 7 = like a lot)
"""
NEITHER = """
Liking
Liking (1-9)
How much do you like it: 1-9
How much do you like sample 2?
Q1 Overall liking
Most bitter
Top note liking
Liking at first bite (1-9)
Bottom crust liking
"""


@pytest.mark.parametrize(
    ("header", "ends"),
    [
        (header, ends)
        for headers, ends in ((LOW, {"low"}), (HIGH, {"high"}), (NEITHER, set()))
        for header in headers.strip().splitlines()
    ]
    + [("Rank 1 to 4, best last", {"low", "high"})],
)
def test_the_best_end(header, ends):
    assert best_ends(header) == ends
