"""The kinds of study. Apart from the settings, so that `taste --help` need not load those."""

from typing import Literal

Kind = Literal[
    "profile", "preference", "same-different", "triangle", "duo-trio", "tetrad", "2-afc", "3-afc"
]
