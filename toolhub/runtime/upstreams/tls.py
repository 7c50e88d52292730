"""One TLS context for all connections to upstreams and their providers. Each holds a megabyte of roots."""

import os
import ssl
from functools import lru_cache

import httpx2


def tls() -> ssl.SSLContext:
    """It is made again once the bundle of authorities has been replaced."""
    file = os.environ.get("SSL_CERT_FILE", "")
    written = os.stat(file).st_mtime_ns if os.path.exists(file) else 0
    return _trusting(file, written, os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)
def _trusting(*authorities: object) -> ssl.SSLContext:
    """httpx2 reads the two variables itself."""
    return httpx2.create_ssl_context()
