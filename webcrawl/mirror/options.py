"""The options of `mirror`."""

from dataclasses import dataclass

from webcrawl.options import values
from webcrawl.options.table import Options, option


@dataclass(frozen=True, kw_only=True)
class MirrorOptions(Options):
    prune: bool | str = option(
        "no",
        values.boolean_or_force,
        "After a complete run, delete the files of pages that are gone; force, even if that is most of the site.",
    )
    verify: bool = option("no", values.boolean, "End by opening the pages in Chromium, and fetching what they lack.")
