"""`toolhub serve`. It chooses the data folder first, so nothing here may need Django at import."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from toolhub.builtin.workspace import home_folder
from toolhub.core.errors import SetupFailedError
from toolhub.runtime import opening
from toolhub.runtime.logs import LOGGING, configure_logging
from toolhub.store import home

app = typer.Typer()

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_GRACE_SECONDS = 30


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Serve a made-up shop, in a folder apart.")] = False,
) -> None:
    """Migrate, load plugins, and serve the dashboard, REST and MCP."""
    with _listen(host, port) as listener, ExitStack() as stack:
        configure_logging()
        if demo:
            from toolhub.cli.demo.folder import use_demo_folder

            use_demo_folder()
        home.allow_new_hub()
        is_new = not home.hub_exists()
        reachable = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{listener.getsockname()[1]}"
        os.environ["TOOLHUB_SERVED_AT"] = url  # for links, while TOOLHUB_URL is unset
        if demo:
            from toolhub.cli.demo import running_demo

            stack.enter_context(running_demo(url))
        hub = opening.open()
        if is_new:
            print(f"Created a new hub in {typer.format_filename(home_folder())}.", file=sys.stderr)
        print(hub.read(lambda: _greeting(url, host)), flush=True)
        if workers > 1:
            hub.close()
            os.environ["PYTHONIOENCODING"] = (
                "utf-8:backslashreplace"  # the workers print as this process does
            )
        _run(listener, workers)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SetupFailedError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greeting(url: str, host: str) -> str:
    from django.conf import settings

    from toolhub.web.setup import setup_path

    public = settings.TOOLHUB_URL or url
    lines = [
        f"Toolhub is serving at {public}, with its data in {typer.format_filename(settings.TOOLHUB_HOME)}"
    ]
    if host not in _LOOPBACK and not settings.TOOLHUB_URL:
        lines.append("Other machines are turned away until TOOLHUB_URL is set to the address that they use.")
    if path := setup_path():
        lines.append(f"Create the first admin with this one-time link: {public}{path}")
    return "\n".join(lines)


def _run(listener: socket.socket, workers: int) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    config = uvicorn.Config(
        "toolhub.asgi:application",
        workers=workers,
        lifespan="on",
        log_config=LOGGING,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a proxy's, so that the proxy is the one to close
        timeout_graceful_shutdown=_GRACE_SECONDS,
        timeout_worker_healthcheck=60,
    )
    with suppress(KeyboardInterrupt):
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
            return
        server = uvicorn.Server(config)
        server.run(sockets=[listener])
        if not server.started:
            raise typer.Exit(1)
