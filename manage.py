#!/usr/bin/env python
import sys

from django.core.management import execute_from_command_line

from toolhub.core.errors import SetupFailedError
from toolhub.runtime.opening import configure_django

if __name__ == "__main__":
    try:
        configure_django()
    except SetupFailedError as error:
        sys.exit(error.message)
    execute_from_command_line(sys.argv)
