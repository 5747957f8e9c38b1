"""Learn readable rules between subject vocabularies, publish them, and translate annotations.

The public names are listed in `api.public`. They are loaded on first use, to keep `--help` quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skosalign.api.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        public = import_module("skosalign.api.public")
        if name in ("__all__", *public.__all__):
            return getattr(public, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
