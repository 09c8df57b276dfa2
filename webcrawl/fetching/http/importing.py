"""Import aiohttp without waiting for it to read the system's certificate authorities, twice."""

import os
import sys
from importlib import import_module
from threading import Thread


def import_aiohttp() -> None:
    """Its own TLS contexts are never used here. For other code in the process, a thread fills the one that verifies."""
    if "aiohttp" in sys.modules:
        return
    chosen = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        connector = import_module("aiohttp.connector")
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update({} if chosen is None else {"SSL_CERT_FILE": chosen})
    Thread(target=connector._SSL_CONTEXT_VERIFIED.load_default_certs).start()
