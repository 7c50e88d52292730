"""A rendering, told by what it shares with the one before. `static/toolhub/shell/live.js` reads it back."""

from functools import lru_cache

# A line of its own, or [start, count]: a run of the earlier rendering's lines.
Piece = str | list[int]


# Every page that watches a view asks for the same patch.
@lru_cache(maxsize=32)
def patch(old: str, new: str) -> list[Piece]:
    lines = old.split("\n")
    places = {line: index for index, line in enumerate(lines)}
    pieces: list[Piece] = []
    for line in new.split("\n"):
        run = pieces[-1] if pieces else ""
        if isinstance(run, list) and lines[sum(run) : sum(run) + 1] == [line]:
            run[1] += 1
        else:
            pieces.append([places[line], 1] if line in places else line)
    return pieces
