"""Start a reader's process."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

MOST_SECONDS = 120  # of processor time, for one page
SOCKET_BUFFER = 4 * 2**20


class Launched(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: socket.socket


def launch(module: str, most_seconds: float = MOST_SECONDS) -> Launched | None:
    """Start a reader, which imports `module` before it takes work. Return None if the system cannot start it."""
    if os.name != "posix":  # Windows can neither hand over a socket in this way nor limit a process's time
        return None
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        with suppress(OSError):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
    with theirs, suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "webcrawl.pool.reader", str(most_seconds), module],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # so that Ctrl-C does not reach it
        )
        return Launched(process, ours)
    ours.close()
    return None
