"""Keep secrets out of the log, whoever writes to it."""

import logging
import traceback
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.fetching.network import network_of
from webcrawl.web.known_secrets import KnownSecrets

_COOKIES_DEBUG = "webcrawl.middlewares.cookies"  # The user turns it on in order to see the cookies.


class SecretFilterExtension(logging.Filter):
    """Filters the root logger's handlers while the engine runs. Scrapy replaces its handler until then."""

    def __init__(self, secrets: KnownSecrets) -> None:
        super().__init__()
        self._secrets = secrets

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls(network_of(crawler).secrets)
        crawler.signals.connect(extension._install, signals.spider_opened)
        crawler.signals.connect(extension._remove, signals.engine_stopped)
        return extension

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == _COOKIES_DEBUG:
            return True
        try:
            message = record.getMessage()
        except (TypeError, ValueError, KeyError):
            return True  # The handler reports a message whose arguments do not fit, and the caller goes on.
        if (shown := self._secrets.shown(message)) != message:
            record.msg, record.args = shown, ()
        if record.exc_info and record.exc_info[1]:
            text = record.exc_text or "".join(traceback.format_exception(*record.exc_info)).rstrip("\n")
            record.exc_text = self._secrets.shown(text)
        return True

    def _install(self) -> None:
        for handler in logging.root.handlers:
            handler.addFilter(self)

    def _remove(self) -> None:
        for handler in logging.root.handlers:
            handler.removeFilter(self)
