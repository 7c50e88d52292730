"""One TLS context for all connections to upstreams and their providers. Each holds a megabyte of roots."""

import os
import ssl
from functools import lru_cache

import httpx2


def tls() -> ssl.SSLContext:
    return _trusting(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)
def _trusting(file: str | None, folder: str | None) -> ssl.SSLContext:
    """httpx2 reads the two variables itself."""
    return httpx2.create_ssl_context()
