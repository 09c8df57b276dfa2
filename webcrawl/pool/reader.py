"""A reader: the process at the other end of its standard input sends it tasks, and gets their answers in order."""

import gc
import io
import os
import pickle
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from queue import SimpleQueue
from typing import Any, ClassVar, NamedTuple

from webcrawl.errors import PageError

LENGTH = struct.Struct("!Q")


class Answer(NamedTuple):
    result: Any = None
    refusal: str | None = None  # the words of a PageError


def framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(pickled)) + pickled


class _OwnCodeOnly(pickle.Unpickler):
    """To import a user's module a second time would repeat whatever it does, such as opening a file to write."""

    _found: ClassVar[dict[tuple[str, str], Any]] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self._found:
            package = module.partition(".")[0]
            if package != "webcrawl" and package not in sys.stdlib_module_names and package not in sys.modules:
                raise pickle.UnpicklingError(module)
            self._found[module, name] = super().find_class(module, name)
        return self._found[module, name]


class Unchanging:
    """Stands in a task for a value that many tasks hold. It is pickled once, and each reader unpickles it once."""

    def __init__(self, value: object) -> None:
        self._pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unchanging, (self._pickled,)


@lru_cache(maxsize=16)
def _unchanging(pickled: bytes) -> Any:
    return _OwnCodeOnly(io.BytesIO(pickled)).load()


def _answer(task: bytes) -> bytes:
    try:
        work: Callable[[], Any] = _OwnCodeOnly(io.BytesIO(task)).load()
        return framed(Answer(work()))
    except PageError as error:
        return framed(Answer(refusal=str(error)))
    except Exception:  # the crawl does it itself, and so has the traceback, or the class that only it can import
        return framed(None)


def _receive(crawl: socket.socket, tasks: SimpleQueue[bytes]) -> None:
    """The socket ends when the crawl's process does, even if that is killed."""
    with suppress(OSError, struct.error):
        while True:
            (length,) = LENGTH.unpack(crawl.recv(LENGTH.size, socket.MSG_WAITALL))
            task = b""
            while len(task) < length and (more := crawl.recv(length - len(task), socket.MSG_WAITALL)):
                task += more
            tasks.put(task)
    os._exit(0)


def _serve(most_seconds: float, module: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service is stopped as a whole, and no page is to blame for that
    os.nice(5)  # a crawl that waits for a core holds up every reader
    crawl = socket.socket(fileno=sys.stdin.fileno())
    tasks: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=(crawl, tasks), daemon=True).start()
    gc.disable()
    import_module(module)
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    crawl.sendall(framed(None))  # ready
    while True:
        task = tasks.get()
        signal.setitimer(signal.ITIMER_PROF, most_seconds)  # its signal ends the process, also inside C code
        crawl.sendall(_answer(task))


if __name__ == "__main__":
    from webcrawl.pool import reader  # so that what it pickles has a name that the crawl knows

    reader._serve(float(sys.argv[1]), sys.argv[2])
