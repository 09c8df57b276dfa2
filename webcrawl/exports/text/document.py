"""One page as Markdown whose links are not yet settled. This is the work that the readers do."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from turbohtml import Element, Text

from webcrawl.messages.errors import PageError
from webcrawl.reading.content.template import Template
from webcrawl.reading.main_content import main_element
from webcrawl.reading.markdown.writer import LINK_MARK, Section, Written, write_markdown
from webcrawl.reading.needs_browser import is_empty_shell
from webcrawl.reading.page import Page
from webcrawl.web.url_keys import UrlKeys

_LINK = re.compile(f"{LINK_MARK}(\\d+){LINK_MARK}")
_ENDS_DESTINATION = re.compile(r"[\s()<>|\\\"`]")


class Document(NamedTuple):
    title: str
    sections: list[Section]  # in their Markdown, a link's destination is its marked index in `links`
    links: list[str]  # with any key, as the store knows them
    anchors: dict[str, int]

    def linked(self, destination: Callable[[str], str]) -> list[Section]:
        """Return the sections, with each link leading where `destination` says for its URL."""
        spelled = [escaped(destination(url)) for url in self.links]
        return [
            section._replace(markdown=_LINK.sub(lambda mark: spelled[int(mark[1])], section.markdown))
            for section in self.sections
        ]

    def words(self) -> set[str]:
        return {word for section in self.sections for word in _LINK.sub("", section.markdown).split()}


def escaped(url: str) -> str:
    """Percent-encode what would end a link's destination, or a table's cell."""
    return _ENDS_DESTINATION.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)


def convert(page: Page, template: Template, keys: UrlKeys) -> Document:
    """Raises PageError if the page's text is not in its bytes."""
    if not page.is_html:
        name = keys.hide(page.url).rstrip("/").rpartition("/")[2]
        return Document(name, [Section(0, "", "", _fenced(keys.hide(page.text)))], [], {})
    if is_empty_shell(page):
        raise PageError("it has no text without its scripts; crawl with render=auto")
    links: list[str] = []

    def marked(url: str) -> str:
        links.append(url)
        return f"{LINK_MARK}{len(links) - 1}{LINK_MARK}"

    content = main_element(page, template)
    if content and keys:  # first in the text, as the writer may put backslashes in a key
        _hide_in_text(content, keys)
    written = write_markdown(content, page, marked) if content else Written([], {})
    title = page.title or next((section.title for section in written.sections if section.level), page.url)
    sections = [section._replace(markdown=keys.hide(section.markdown)) for section in written.sections]
    return Document(keys.hide(title), sections, links, written.anchors)


def _hide_in_text(content: Element, keys: UrlKeys) -> None:
    for node in content.descendants:
        if isinstance(node, Text):
            node.data = keys.hide(node.data)


def refuse(why: str) -> NoReturn:
    raise PageError(why)


def _fenced(text: str) -> str:
    """Plain text keeps its layout, and stays text whatever signs it holds."""
    text = re.sub(r"\r\n?", "\n", text.replace(LINK_MARK, "")).strip("\n\ufeff")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}\n" if text.strip() else ""
