"""`manage.py runserver` is `toolhub serve`: Django's own has no WebSockets, and would not start the hub."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from toolhub.cli.serve import serve
from toolhub.core.errors import ToolhubError


class Command(BaseCommand):
    help = "Starts the same server as `toolhub serve`."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("addrport", nargs="?", default="8000", help="A port, or address:port.")
        parser.add_argument("--noreload", action="store_true", help="Has no effect: only plugins reload.")

    def handle(self, *arguments: Any, addrport: str, **options: Any) -> None:
        host, _, port = addrport.rpartition(":")
        if not (port.isdecimal() and int(port) <= 65535):
            raise CommandError(f"{addrport!r} is neither a port nor address:port.")
        try:
            serve(host.strip("[]") or "127.0.0.1", int(port))
        except ToolhubError as error:
            raise CommandError(error.message) from None
