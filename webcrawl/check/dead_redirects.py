"""The rules in a folder's `_redirects` file that lead nowhere."""

import os
from collections.abc import Iterator
from urllib.parse import unquote

from webcrawl.check.exemptions import Exemptions
from webcrawl.check.queries import BROKEN, Problem
from webcrawl.check.unusable import why_unusable
from webcrawl.fetching.static_host import StaticHost
from webcrawl.options.starts import Starts, local_path
from webcrawl.reading.page import Page
from webcrawl.web.redirect_rules import FILE_NAME, Rule
from webcrawl.web.rules import MAX_HOPS


def dead_redirects(starts: Starts, exemptions: Exemptions, *, is_launching: bool) -> Iterator[Problem]:
    host = StaticHost(starts)
    for root in sorted({starts.root_of((folder / FILE_NAME).as_uri()) for folder in starts.folders} - {""}):
        file = Page(root + FILE_NAME, b"", "text/plain", root=root, base_url=starts.base_url)
        for rule in host.rules_of(root).rules:
            is_withdrawn = rule.status >= 400 and unquote(rule.target).rstrip("/") == rule.source
            if is_withdrawn or exemptions.ignores(rule.target):
                continue
            if why := why_unusable(file, rule.fixed_part, is_launching=is_launching) or _fault(host, root, rule):
                yield Problem(file.url, BROKEN, rule.line, 1, f"{rule.target}: {why}")


def _fault(host: StaticHost, root: str, rule: Rule) -> str | None:
    url = host.url_of(rule.fixed_part, root)
    if not rule.is_testable or not url.startswith("file:"):
        return None
    if rule.fixed_part != rule.target:
        is_taken = any(other.source.startswith(rule.fixed_part.rstrip("/")) for other in host.rules_of(root).rules)
        exists = os.path.exists(local_path(url))  # noqa: PTH110 - Path.exists raises on a name that is too long
        return None if exists or is_taken else "no such folder"
    for _ in range(MAX_HOPS):
        following = host.rule_for(url) if url.startswith("file:") else None
        if not following or following.status >= 400:
            return "no such file" if url.startswith("file:") and (following or not host.file_for(url)) else None
        if not following.is_testable:
            return None
        url, before = host.url_of(following.target, root), url
        if url == before and not host.file_for(url):
            return "no such file"
    return "the redirects go round in a circle"
