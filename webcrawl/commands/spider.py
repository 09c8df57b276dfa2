"""`webcrawl SPIDER START --option value`: run a spider."""

import inspect

from scrapy.crawler import AsyncCrawlerProcess

from webcrawl.commands import SPIDERS
from webcrawl.commands.flags import given, pairs, parser_for, with_bare_switches
from webcrawl.commands.running import load_only, run_spider
from webcrawl.errors import Exit
from webcrawl.exports.feeds import named_feeds
from webcrawl.extensions.progress import QUIET_SETTING
from webcrawl.options import Options
from webcrawl.project import own_settings, project_settings, spider_named


def main(name: str, words: list[str]) -> Exit:
    settings = own_settings() if name in SPIDERS else project_settings()
    load_only(name, settings)
    spider = spider_named(name, settings)
    table = list(getattr(spider, "options_class", Options).table())
    about = SPIDERS.get(name) or (inspect.getdoc(spider) or "").partition("\n")[0]
    parsed = parser_for(name, about, table).parse_intermixed_args(with_bare_switches(words, table))
    settings.set("FEEDS", named_feeds(parsed.output) | named_feeds(parsed.append, overwrite=False), "cmdline")
    settings.setdict(pairs(parsed.settings, "-s") | {QUIET_SETTING: parsed.quiet}, "cmdline")
    if parsed.loglevel:
        settings.set("LOG_LEVEL", parsed.loglevel, "cmdline")
    return run_spider(AsyncCrawlerProcess(settings), spider, pairs(parsed.arguments, "-a") | given(parsed, table))
