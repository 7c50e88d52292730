"""`toolhub mcp`: the stdio bridge."""

import asyncio
from typing import Annotated

import typer

from toolhub.core.errors import InvalidInputError
from toolhub.core.values.addresses import hub_address

app = typer.Typer()


@app.command("mcp")
def bridge(
    key: Annotated[
        str,
        typer.Option(envvar="TOOLHUB_KEY", help="An API key. The variable keeps it out of process lists."),
    ],
    url: Annotated[
        str, typer.Option(envvar="TOOLHUB_URL", help="The hub's address.")
    ] = "http://127.0.0.1:8000",
    user: Annotated[str | None, typer.Option(help="For whom the calls are made.")] = None,
) -> None:
    """Serve a running hub's tools on stdin and stdout, for a client that cannot use HTTP."""
    from toolhub.mcp.bridge import run_bridge  # the SDK takes a second to import

    key = key.strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InvalidInputError("That is no key. Make one with `toolhub key create NAME --role agent`.")
    asyncio.run(run_bridge(_endpoint(url), key, user))


def _endpoint(url: str) -> str:
    return hub_address(url).removesuffix("/mcp") + "/mcp"
