"""The keys under which components leave things for each other in `Request.meta`."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

PREFIX = "webcrawl."

JOB = PREFIX + "job"
"""The Job. Only requests that have been through the scheduler have one."""

FROM_STORE = PREFIX + "from_store"
"""True when the response is the stored one, as the page is unchanged or not due."""

NOTE = PREFIX + "note"
"""Something about the response that the summary should mention."""

KEEP = PREFIX + "keep"
"""A Keep. A request without one is a spider's own, and is downloaded as Scrapy's handler would download it."""

SET_ASIDE = PREFIX + "set_aside"
"""A SetAside, when the body is not in the response."""

UNANNOUNCED = PREFIX + "unannounced"
"""No signal tells of this request: a project's handlers would count it as a page, or stop its download."""

ERRAND = PREFIX + "errand"
"""True for the crawler's own requests, such as robots.txt and signing in, which wait for neither of those."""

SIDE_TRIP = PREFIX + "side_trip"
"""True for a request that a component makes on its way to something else. It is never rendered."""

RENDER = "playwright"
"""A request whose meta has this key is rendered or not as its value says, whatever the option is."""

ON_SENT = PREFIX + "on_sent"
"""What to call once the request is on the wire."""

SOURCE = PREFIX + "source"
"""When a response holds a rendered page, the response that the server sent."""

CLICKED = PREFIX + "clicked"
"""A Clicked, whose pages are those after the one in the response."""

LOADED = PREFIX + "loaded"
"""The URLs of the assets that a rendered page loaded."""

ANSWERS = PREFIX + "answers"
"""The ScriptAnswers that a rendered page got, if the crawl keeps them."""

REVEALED = PREFIX + "revealed"
"""The URLs that a rendered page linked to once its "load more" had been pressed."""


class Keep(Enum):
    PAGES = auto()  # a large body that is not HTML is left undownloaded
    TEXT = auto()  # a large body that is not text is left undownloaded
    ALL = auto()  # a large body goes to disk
    WHOLE = auto()  # in memory, whatever it is
    START = auto()  # only the first part matters


@dataclass(frozen=True)
class SetAside:
    """A body too large for memory: in `file`, or with no file not downloaded."""

    size: int | None
    file: Path | None = None
    digest: str | None = None
