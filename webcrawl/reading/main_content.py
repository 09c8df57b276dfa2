"""The article of a page, without its menus, sidebars and footers."""

import re
from copy import deepcopy

from turbohtml import Element

from webcrawl.reading.page import Page

_AROUND_CONTENT = "nav, aside, footer, body > header, form, [role=navigation], [role=banner], [role=contentinfo]"


def main_element(page: Page) -> Element | None:
    """A copy, which the caller may change."""
    marked = page.document.select("main, [role=main]")
    if content := marked[0] if len(marked) == 1 else page.document.main_content():
        return deepcopy(content).remove("nav, aside")
    return deepcopy(page.document).remove(_AROUND_CONTENT).find("body")


def main_text(page: Page) -> str:
    """Text that is not HTML is given whole."""
    if not page.is_html:
        return page.text
    content = main_element(page)
    return re.sub(r"\n\s*\n", "\n\n", content.to_text()).strip() if content else ""
