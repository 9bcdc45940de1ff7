"""Session files to tidy rows.

A file becomes grids of text, and a grid becomes blocks under a header. A layout moves roles from
headers and paths into columns. The blocks are then joined by column role into entries, and the
study's kind turns the entries into rows.
"""
