"""Learn readable rules between subject vocabularies, publish them, and translate annotations.

The public names are listed in `__init__.pyi`. Each is loaded on first use, to keep commands quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
