"""Find a project's settings and spiders, and hand a spider its arguments."""

import inspect
import logging
from collections.abc import Mapping
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.project import get_project_settings, inside_project

from webcrawl.errors import OptionError, suggestion
from webcrawl.fetching.plan import ARGUMENTS_SETTING, GIVEN_SETTING
from webcrawl.options import Options
from webcrawl.spiders.base import BaseSpider
from webcrawl.starts import Starts

logger = logging.getLogger(__name__)

_ONLY_TOGETHER = ({"login", "username"}, {"wait_for", "render"})


class UnknownSpiderError(OptionError):
    def __init__(self, name: str, known: list[str]) -> None:
        super().__init__(f"there is no spider named {name}{suggestion(name, known)}")
        self.known = known


def own_settings() -> Settings:
    settings = Settings()
    settings.setmodule("webcrawl.settings", "project")
    return settings


def project_settings() -> Settings:
    """Those of the webcrawl project that the current folder is in, if it is in one."""
    settings = get_project_settings() if inside_project() else own_settings()
    return settings if "WEBCRAWL_OPTIONS" in settings else own_settings()


def spider_named(name: str, settings: Settings) -> type[Spider]:
    loader = get_spider_loader(settings)
    if name not in loader.list():
        raise UnknownSpiderError(name, loader.list())
    return loader.load(name)


def arguments_for(spider: type[Spider], given: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """What to make the spider with. An ordinary one gets every argument, and those that are options go to `settings`.

    An argument is no option if the spider declares it, or if the option cannot take its value.
    """
    if issubclass(spider, BaseSpider):
        return dict(given)
    parameters = inspect.signature(spider.__init__).parameters
    named = {row.name for row in Options.table()} & given.keys() - parameters.keys()
    named -= {name for name in named if hasattr(spider, name) and not callable(getattr(spider, name))}
    options = {name: given[name] for name in sorted(named) if _is_option(name, given, spider)}
    own = {name: value for name, value in given.items() if name not in options}
    settings.set(GIVEN_SETTING, options, "cmdline")
    settings.set(ARGUMENTS_SETTING, {name: value for name, value in own.items() if name[:1] != "_"}, "cmdline")
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    # An attribute named like a method, as `start` is, would replace it.
    return own | {name: value for name, value in options.items() if takes_any and not hasattr(spider, name)}


def _is_option(name: str, given: Mapping[str, Any], spider: type[Spider]) -> bool:
    together = next((names for names in _ONLY_TOGETHER if name in names and name != "render"), {name})
    try:
        options = Options.read({each: given[each] for each in together if each in given})
        if options.redis or options.sitemap:
            raise OptionError(f"{name} is for webcrawl's spiders and their subclasses")
        if options.cookies and not options.cookies.is_file():
            raise OptionError(f"cookies: there is no file {options.cookies}")
        Starts.read(options)
    except OptionError as error:
        if name in ("start", "start_file") and spider.__init__ is Spider.__init__:
            raise
        logger.warning("%s goes to the spider alone, and is not taken for webcrawl's option (%s)", name, error)
        return False
    return True
