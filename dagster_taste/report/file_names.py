"""Users' names as file names that are safe, and distinct even where case is ignored."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

DIGESTS, PANELS = "digests", "panels"

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069/\\:*?"<>|~]|^[. ]+|[. ]+$')
_RESERVED = re.compile(
    rf"{DIGESTS}|{PANELS}|index\.html|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE
)
_MOST_BYTES = 200


def folded(name: str) -> str:
    """What a file system that ignores case and composition takes the name for."""
    return unicodedata.normalize("NFD", name.casefold())


def file_names(names: Iterable[str]) -> dict[str, str]:
    """An ordinary name is kept. Any other gets ~ and a checksum, which no kept name holds."""
    ordered = sorted(names)
    keeper = {folded(name): name for name in ordered}
    return {
        name: name if keeper[folded(name)] == name and _ordinary(name) else _marked(name)
        for name in ordered
    }


def _ordinary(name: str) -> bool:
    unsafe = _UNSAFE.search(name) or _RESERVED.fullmatch(name)
    return not unsafe and 0 < len(name.encode()) <= _MOST_BYTES


def _marked(name: str) -> str:
    readable = _UNSAFE.sub("_", name).replace(".", "_")[:40]
    return f"{readable}~{hashlib.sha256(name.encode()).hexdigest()[:12]}"
