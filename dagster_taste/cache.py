"""The folder for what is slow to make and holds no results: CmdStan, models and Vega."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    chosen = os.environ.get("TASTE_CACHE")
    folder = Path(chosen) if chosen else platformdirs.user_cache_path("dagster-taste")
    return folder.expanduser().resolve()
