"""What a static host would answer for a URL in a local folder."""

import os
from pathlib import Path

from webcrawl.options.starts import Starts, local_path
from webcrawl.web import charsets, media, urls
from webcrawl.web.publication import Publication
from webcrawl.web.redirect_rules import FILE_NAME, RedirectRules, Rule

_UNKNOWN_ADDRESS = "https://unpublished.invalid/"


class StaticHost:
    def __init__(self, starts: Starts) -> None:
        self._starts = starts
        self._rules: dict[str, RedirectRules] = {}

    def file_for(self, url: str) -> Path | None:
        """The file itself, a folder's index, or `about.html` for `about`."""
        path = local_path(url)
        indexes = [path / "index.html", path / "index.htm"]
        meant = indexes if url.endswith("/") else [path, *indexes, Path(f"{path}.html")]
        return next(filter(os.path.isfile, meant), None)

    def rules_of(self, root: str) -> RedirectRules:
        if root not in self._rules:
            file = local_path(root) / FILE_NAME
            text = charsets.text_of(file.read_bytes()) if file.is_file() and self._starts.may_read(file) else ""
            self._rules[root] = RedirectRules(text, urls.split(self._publication(root).base_url).host)
        return self._rules[root]

    def rule_for(self, url: str) -> Rule | None:
        """The rule that answers for a URL. A file comes first, unless the rule is forced."""
        if not (root := self._starts.root_of(url)):
            return None
        rule = self.rules_of(root).first_for(urls.split(self._publication(root).public(url)).path)
        if rule and self.file_for(url) and (not rule.is_forced or self.url_of(rule.target, root) == self._as_file(url)):
            return None
        return None if rule and _gives_page_for_file(rule, url) else rule

    def url_of(self, target: str, root: str) -> str:
        """The URL of a rule's target: that of its file, if the folder has one. It is empty for an invalid target."""
        publication = self._publication(root)
        url = urls.address(target, publication.base_url) or ""
        url = publication.local(url) if url.startswith(urls.WEB_SCHEMES) else ""
        return self._as_file(url) if url.startswith("file:") else url

    def _as_file(self, url: str) -> str:
        file = self.file_for(url)
        return (urls.canonical(file.as_uri()) or url) if file else url

    def _publication(self, root: str) -> Publication:
        return Publication(root, self._starts.base_url or _UNKNOWN_ADDRESS)


def _gives_page_for_file(rule: Rule, url: str) -> bool:
    """Whether a rule such as `/* /index.html 200` answers for a picture or the like, which is then still missing."""
    is_file = media.type_by_name(urls.split(url).path) not in ("", *media.HTML)
    is_page = rule.target.endswith("/") or media.type_by_name(rule.target) in media.HTML
    return is_file and is_page and rule.is_pattern and rule.status < 300
