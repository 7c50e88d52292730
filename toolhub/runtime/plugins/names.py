"""Which source gets a plugin's name when several ask for it. A copy never takes it from its original."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from toolhub.builtin.plugin import BUILTIN
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.plugins.marks import name_mark
from toolhub.runtime.plugins.sources import BuiltinSource, Source


class Names:
    """The names that one pass over the sources gives out. The first to ask gets it."""

    def __init__(self, last_names: Mapping[str, str]) -> None:
        self._last_names = last_names  # by file
        self._owners = {BUILTIN: BuiltinSource.file}
        self._kept: dict[tuple[str, str], str] = {}  # by folder and name

    def in_turn(self, sources: Sequence[Source]) -> Iterator[Source]:
        """Folders keep their order. In each, files that have had a name go first, and copies go later."""
        for _, neighbours in groupby(sources, lambda source: os.path.dirname(source.file)):
            yield from _originals_first(sorted(neighbours, key=self._rank))

    def is_free(self, name: str, file: str) -> bool:
        return self._holder(name, file) == file

    def take(self, name: str, file: str) -> None:
        self._owners[name] = file

    def keep_for(self, file: str) -> None:
        """A broken file keeps its last name from its neighbours, or an old copy would run in its place."""
        if os.path.isabs(file) and (name := self._last_names.get(file)):
            self._kept[os.path.dirname(file), name] = file

    def refusal(self, name: str, file: str) -> str:
        holder = self._holder(name, file)
        return storable(f"{file}: the name {name!r} is taken by {holder}. Give this plugin another.")

    def _holder(self, name: str, file: str) -> str:
        return self._owners.get(name) or self._kept.get((os.path.dirname(file), name), file)

    def _rank(self, source: Source) -> tuple[bool, bool]:
        return source.file not in self._last_names, name_mark(Path(source.file).stem) not in source.marks


def _originals_first(sources: Sequence[Source]) -> list[Source]:
    """A copy's file name holds its original's, as "Copy of shop.py" holds "shop"."""
    stems = {source: Path(source.file).stem for source in sources if os.path.isabs(source.file)}
    ordered: dict[Source, None] = {}
    for source in sources:
        originals = [other for other, stem in stems.items() if stem in stems.get(source, "")]
        ordered |= dict.fromkeys([*sorted(originals, key=lambda other: len(stems[other])), source])
    return list(ordered)
