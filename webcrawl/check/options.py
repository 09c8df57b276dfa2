"""The options of `check`."""

import re
from dataclasses import dataclass

from webcrawl.options import values
from webcrawl.options.table import CONTENT, EXTENT, Options, option
from webcrawl.web import urls


def _base_url(value: object) -> str:
    url = urls.address(str(value).strip())
    if not url or not url.startswith(urls.WEB_SCHEMES) or "?" in url:
        raise ValueError("expected an address such as https://example.com/docs/")
    return url.rstrip("/") + "/"


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    external: bool = option("no", values.boolean, "Also test the links that leave the scope, once each.", EXTENT)
    audit: bool = option(
        "no", values.boolean, "Also report what would hurt a launch, such as titles, noindex and orphans.", CONTENT
    )
    strict: bool = option(
        "no",
        values.boolean,
        "Demand the end tags that HTML lets authors omit, and follow no links of unbalanced pages.",
        CONTENT,
    )
    base_url: str | None = option(
        "",
        _base_url,
        "The address at which a folder will be published; links to it are checked in the folder.",
        CONTENT,
    )
    ignore: tuple[re.Pattern[str], ...] = option(
        "", values.patterns, "Regular expressions: links whose URL holds one are not checked.", CONTENT
    )
