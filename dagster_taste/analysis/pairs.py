"""Trials record products in serving order, and results name them in sorted order."""

import polars as pl

SORTED_PAIR = (
    pl.min_horizontal("product_a", "product_b").alias("product_a"),
    pl.max_horizontal("product_a", "product_b").alias("product_b"),
)
