"""Importing a plugin under a private name, from a copy of its source that was taken at one moment.

Python's own importer trusts cached bytecode whose size and second match, which misses a quick edit, and it
would hand a running call's late import the next version's code.
"""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from itertools import count
from pathlib import Path
from types import ModuleType

from toolhub.runtime.plugins.discovery import PACKAGE_FILE

_numbers = count(1)


class Snapshot(SourceLoader):
    def __init__(self, root: Path, files: Mapping[Path, bytes]) -> None:
        self.name = f"_toolhub_plugin_{next(_numbers)}"
        self._files = files
        self._modules: dict[str, Path] = {}
        for file in files:
            parts = file.relative_to(root).parts
            self._modules[".".join((self.name, *parts)).removesuffix(".py").removesuffix(".__init__")] = file

    def load(self) -> ModuleType:
        sys.meta_path.insert(0, self)
        return import_module(self.name)

    def forget(self) -> None:
        # A new list, since another thread's import may be walking the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        for name in list(sys.modules):
            if name.partition(".")[0] == self.name:
                sys.modules.pop(name, None)

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (file := self._modules.get(fullname)) is None:
            return None
        folders = [str(file.parent)] if file.name == PACKAGE_FILE else None
        return spec_from_file_location(fullname, file, loader=self, submodule_search_locations=folders)

    def get_filename(self, fullname: str) -> str:
        return str(self._modules[fullname])

    def get_data(self, path: str) -> bytes:
        file = Path(path)
        return self._files[file] if file in self._files else file.read_bytes()
