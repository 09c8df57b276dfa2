"""A large folder is known to repay readers at once, so they can start on the other cores while Scrapy is imported."""

import os
from itertools import islice

from webcrawl.pool.demand import READERS_SETTING, usable_readers
from webcrawl.pool.launching import launch, launched_early

PAGES_FOR_EACH_READER = 200

_MOST_FILES_COUNTED = 5000


def launch_for(spider: str, words: list[str]) -> None:
    """`words` are those after the spider's name on the command line."""
    if spider not in ("check", "scrape") or not words or any(READERS_SETTING in word for word in words):
        return
    names = islice((name for _, _, names in os.walk(words[0]) for name in names), _MOST_FILES_COUNTED)
    pages = sum(name.endswith((".html", ".htm")) for name in names)
    for _ in range(min(usable_readers(), pages // PAGES_FOR_EACH_READER)):
        launched_early.extend(filter(None, [launch(f"webcrawl.{spider}.examining")]))
