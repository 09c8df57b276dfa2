"""The settings of Scrapy's that mean the same as an option."""

import sys
from typing import Any

from scrapy.settings import BaseSettings

SAME_AS_OPTION = {
    "USER_AGENT": "user_agent",
    "DOWNLOAD_DELAY": "delay",
    "DOWNLOAD_TIMEOUT": "timeout",
    "DOWNLOAD_MAXSIZE": "max_size",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency",
}
_ZERO_IS_NO_LIMIT = {"DOWNLOAD_TIMEOUT": 365 * 24 * 3600, "DOWNLOAD_MAXSIZE": sys.maxsize // 2}


def is_chosen(settings: BaseSettings, name: str) -> bool:
    """Whether someone has set it, rather than left Scrapy's default."""
    return bool(settings.getpriority(name))


def option_defaults(settings: BaseSettings) -> dict[str, Any]:
    """From WEBCRAWL_OPTIONS, and from those of Scrapy's settings that someone has set."""
    defaults = {option: settings[name] for name, option in SAME_AS_OPTION.items() if is_chosen(settings, name)}
    for name, no_limit in _ZERO_IS_NO_LIMIT.items():
        if is_chosen(settings, name) and not settings.getfloat(name):
            defaults[SAME_AS_OPTION[name]] = no_limit
    if is_chosen(settings, "USER_AGENT") and not settings["USER_AGENT"]:
        defaults["user_agent"] = ""
    if is_chosen(settings, "ROBOTSTXT_OBEY"):
        defaults["robots"] = "obey" if settings.getbool("ROBOTSTXT_OBEY") else "ignore"
    if is_chosen(settings, "DOWNLOAD_VERIFY_CERTIFICATES"):
        defaults["insecure"] = not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    return settings.getdict("WEBCRAWL_OPTIONS") | defaults
