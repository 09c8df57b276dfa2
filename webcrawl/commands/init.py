"""`webcrawl init`: a Scrapy project for a user's own spiders, with webcrawl's among them."""

import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from webcrawl.commands.parser import Parser
from webcrawl.messages.errors import Exit, WebcrawlError

_CONFIG = """\
[settings]
default = {package}.settings

[deploy]
project = {package}
"""
_SETTINGS = '''\
"""Settings of your own go below. Middlewares, pipelines and extensions are added in Scrapy's usual way."""

from webcrawl.settings import *  # noqa: F403

BOT_NAME = "{package}"
SPIDER_MODULES = ["webcrawl.spiders", "{package}.spiders"]
NEWSPIDER_MODULE = "{package}.spiders"

# Defaults for the options of every spider, such as {{"contact": "you@example.org", "delay": 1}}.
WEBCRAWL_OPTIONS = {{}}
'''


def main(words: list[str]) -> Exit:
    parser = Parser(prog="webcrawl init", description="Start a project for your own spiders.")
    parser.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args(words).folder
    package = _package_name(folder.resolve().name)
    if taken := [name for name in ("scrapy.cfg", package) if (folder / name).exists()]:
        raise WebcrawlError(f"{folder} already holds {taken[0]}; nothing was changed")
    (folder / package / "spiders").mkdir(parents=True)
    (folder / package / "__init__.py").touch()
    (folder / package / "spiders" / "__init__.py").touch()
    (folder / package / "settings.py").write_text(_SETTINGS.format(package=package))
    (folder / "scrapy.cfg").write_text(_CONFIG.format(package=package))
    print(f"Made a project in {folder.resolve()}. In it, run:", file=sys.stderr)
    print("  scrapy genspider NAME URL\n  scrapy crawl NAME -O items.csv", file=sys.stderr)
    return Exit.COMPLETE


def _package_name(folder_name: str) -> str:
    """A package name that Python can import, and that no installed module has."""
    name = re.sub(r"\W+", "_", folder_name.lower(), flags=re.A).strip("_")
    is_free = name.isidentifier() and not keyword.iskeyword(name) and name not in sys.stdlib_module_names
    return name if is_free and not ((spec := find_spec(name)) and spec.origin) else f"my_{name or 'crawls'}"
