"""Serve the sample site on loopback, and mirror it."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """The crawl's own output is the point."""


def listen(port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), partial(QuietHandler, directory=Path(__file__).with_name("site")))


try:
    server = listen(8642)  # the same address each time, so that a second run is an update
except OSError:
    server = listen(0)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}/"
print(f"$ webcrawl mirror {url}", flush=True)
sys.exit(subprocess.run([sys.executable, "-m", "webcrawl", "mirror", url]).returncode)
