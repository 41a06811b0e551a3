"""The pages, one module each. A module that is put here is served, with no list to add it to.

It has a `router`, made by `page_router()` if it needs a login, and may have a `TAB` for the navigation.
"""

import importlib
import pkgutil
from types import ModuleType


def page_modules() -> list[ModuleType]:
    return [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
