"""Importing a library without the heavy ones that it imports and we never have it use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    """Imports the real module when something in it is wanted.

    `importlib.util.LazyLoader` would not do, since an import statement alone sets it off.
    """

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # Whatever walks sys.modules asks for this.
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferred(*modules: str) -> Iterator[None]:
    """Whatever imports these modules meanwhile gets them only on first use."""
    stand_ins = {name: _StandIn(name) for name in modules if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for stand_in in stand_ins.values():
            stand_in.withdraw()
