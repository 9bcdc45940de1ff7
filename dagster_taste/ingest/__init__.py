"""Session files to tidy rows.

A file becomes grids of text, a grid becomes blocks under a header, the blocks are joined by
column role into entries, and the study's kind turns the entries into rows.
"""
