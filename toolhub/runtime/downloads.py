"""Sending an export while it is still being read, for the pages and REST alike."""

from collections.abc import AsyncIterator, Iterator

from django.http import StreamingHttpResponse
from django.utils import timezone

from toolhub.runtime.database import Database
from toolhub.store.queries.exports import Format


def download(
    database: Database, subject: str, format: Format, pieces: Iterator[str]
) -> StreamingHttpResponse:
    # Under ASGI, Django would gather a plain iterator into memory before it sent any of it.
    async def stream() -> AsyncIterator[str]:
        while (piece := await database.aread(lambda: next(pieces, None))) is not None:
            yield piece

    name = f"toolhub-{subject}-{timezone.now():%Y%m%d-%H%M%S}.{format}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(stream(), content_type=format.media_type, headers=headers)
