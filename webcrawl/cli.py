"""The `webcrawl` command."""

import sqlite3
import sys
from importlib import import_module

from webcrawl import __version__
from webcrawl.commands import COMMANDS, SPIDERS
from webcrawl.messages.errors import Exit, OptionError, WebcrawlError, complain, suggestion

_HELP = ("-h", "--help")


def main() -> int:
    """Each command is imported only when it is run, so that --help need not wait for Scrapy."""
    name, *words = sys.argv[1:] or [""]
    if name in ("", "help", *_HELP):
        print(_usage(), file=sys.stdout if name else sys.stderr)
        return Exit.COMPLETE if name else Exit.USAGE
    if name in ("-V", "--version"):
        print(f"webcrawl {__version__}")
        return Exit.COMPLETE
    try:
        return _run_command(name, words) if name in COMMANDS else _run_spider(name, words)
    except WebcrawlError as error:
        return complain(error)
    except (OSError, sqlite3.Error) as error:
        return complain(WebcrawlError(str(error)))
    except KeyboardInterrupt:
        return Exit.INCOMPLETE


def _run_command(name: str, words: list[str]) -> int:
    command = import_module(f"webcrawl.commands.{name}")
    return int(command.main(words))


def _run_spider(name: str, words: list[str]) -> int:
    if name in SPIDERS and len(words) == 1 and words[0] in _HELP:
        from webcrawl.commands.flags import built_in_parser

        built_in_parser(name).print_help()
        return Exit.COMPLETE
    from webcrawl.commands import spider
    from webcrawl.launch.project import UnknownSpiderError

    try:
        return spider.main(name, words)
    except UnknownSpiderError as error:
        nearest = suggestion(name, [*error.known, *COMMANDS]) or "; webcrawl --help lists them"
        raise OptionError(f"there is no command or spider named {name}{nearest}") from None


def _usage() -> str:
    spiders, commands = ("\n".join(f"  {k:9}{v}" for k, v in table.items()) for table in (SPIDERS, COMMANDS))
    return (
        "usage: webcrawl SPIDER START [options]\n       webcrawl COMMAND ...\n\n"
        f"spiders:\n{spiders}\n\ncommands:\n{commands}\n\n"
        "Each takes --help. Exit status: 0 complete, 1 could not be done, 2 bad usage,\n"
        "3 problems or differences were found, 4 incomplete (the same command continues)."
    )
