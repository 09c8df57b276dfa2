"""The `webcrawl` command."""

import gc
import sqlite3
import sys
from importlib import import_module

from webcrawl import __version__
from webcrawl.commands import COMMANDS, SPIDERS
from webcrawl.errors import Exit, OptionError, WebcrawlError, complain, suggestion


def main() -> int:
    try:
        return _dispatch(sys.argv[1:])
    except WebcrawlError as error:
        return complain(error)
    except (OSError, sqlite3.Error) as error:
        return complain(WebcrawlError(str(error)))
    except KeyboardInterrupt:
        return Exit.INCOMPLETE


def _dispatch(words: list[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help"):
        print(_usage(), file=sys.stdout if words else sys.stderr)
        return Exit.COMPLETE if words else Exit.USAGE
    name, *rest = words
    if name in ("-V", "--version"):
        print(f"webcrawl {__version__}")
        return Exit.COMPLETE
    # Each command is imported only when it is run: start-up is much of a small crawl's time.
    if name in COMMANDS:
        return int(import_module(f"webcrawl.commands.{name}").main(rest))
    gc.disable()  # until the crawl starts: importing makes many objects and no garbage
    from webcrawl.commands import spider
    from webcrawl.project import UnknownSpiderError

    try:
        return spider.main(name, rest)
    except UnknownSpiderError as error:
        nearest = suggestion(name, [*error.known, *COMMANDS]) or "; webcrawl --help lists them"
        raise OptionError(f"there is no command or spider named {name}{nearest}") from None


def _usage() -> str:
    spiders, commands = ("\n".join(f"  {k:9}{v}" for k, v in table.items()) for table in (SPIDERS, COMMANDS))
    return (
        "usage: webcrawl SPIDER START [options]\n       webcrawl COMMAND ...\n\n"
        f"spiders:\n{spiders}\n\ncommands:\n{commands}\n\n"
        "Each takes --help. Exit status: 0 complete, 1 could not be done, 2 bad usage,\n"
        "3 check or verify found problems, 4 incomplete (the same command continues)."
    )
