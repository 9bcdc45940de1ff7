"""Session files to tidy rows.

A file becomes grids of text, a grid becomes blocks under a header, the blocks are joined by
column role into entries, and the study's kind turns the entries into rows.
"""

from dagster_taste.ingest.log import ColumnUse
from dagster_taste.ingest.reader import Reading, read_study

__all__ = ["ColumnUse", "Reading", "read_study"]
