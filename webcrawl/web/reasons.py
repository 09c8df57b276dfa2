"""How a URL can end, and why. Code goes by a reason's kind; its words are only for people."""

from dataclasses import dataclass
from enum import StrEnum, auto
from http import HTTPStatus

_PASSING_STATUSES = (408, 425, 429, *(status for status in range(500, 600) if status not in (501, 505)))
_WITHOUT_ROBOTS = ", so robots.txt cannot be had"

PHRASES = {status.value: status.phrase for status in HTTPStatus}  # http.client has them too, and is slow to import


class Outcome(StrEnum):
    FETCHED = auto()
    REDIRECTED = auto()
    FAILED = auto()
    SKIPPED = auto()
    OUTSIDE = auto()  # beyond the scope or a limit, so not an item


class Cause(StrEnum):
    """The kinds of reason. They are stored in urls.cause, so none may be renamed."""

    OTHER_SITE = auto()
    OTHER_FOLDER = auto()
    OTHER_HOST_ASSET = auto()
    PATTERN = auto()  # allow or deny
    DEPTH_LIMIT = auto()
    PAGE_LIMIT = auto()
    MOVED_AWAY = auto()  # a start URL redirects to another site
    NO_HTTPS = auto()
    UNLINKED = auto()
    TRAP = auto()
    SIGN_OUT = auto()
    ACTION = auto()  # following the link would change something
    COMBINATION = auto()  # of filters; while a run lasts, it may yet be tried
    NOISE = auto()  # a session id or tracking parameter
    ROBOTS = auto()
    PRIVATE_ADDRESS = auto()
    TOO_LARGE = auto()
    UNWANTED_TYPE = auto()
    WRONG_GUESS = auto()  # a script seemed to name it
    REDIRECTS = auto()
    HTTP_STATUS = auto()
    NETWORK = auto()  # one exchange went wrong
    NO_CONNECTION = auto()  # the fault is the host's and not one page's
    HOST_DOWN = auto()  # given up as unreachable
    HOST_REFUSES = auto()  # given up after many refusals
    LONG_PAUSE = auto()  # given up for its Retry-After
    NO_ROBOTS_FILE = auto()  # the host did not answer even for robots.txt
    BOT_CHECK = auto()
    SIGN_IN = auto()
    BROWSER = auto()
    UNREADABLE = auto()
    SPIDER_FAILED = auto()
    NOT_STORED = auto()  # asked for offline
    OTHER = auto()


TRAPS = frozenset({Cause.TRAP, Cause.SIGN_OUT, Cause.ACTION, Cause.COMBINATION, Cause.NOISE})
"""What traps=follow overrules."""


@dataclass(frozen=True, slots=True)
class Reason:
    cause: Cause
    words: str
    retry: bool = False  # a later run might fare better

    def __str__(self) -> str:
        return self.words


def for_status(status: int) -> Reason:
    return Reason(Cause.HTTP_STATUS, f"HTTP {status} {PHRASES.get(status, '')}".strip(), status in _PASSING_STATUSES)


def for_missing_robots(silence: Reason) -> Reason:
    return Reason(Cause.NO_ROBOTS_FILE, silence.words + _WITHOUT_ROBOTS, silence.retry)


def about_the_host(words: str) -> str:
    """A stored reason without the remark on robots.txt, which is beside the point for a broken link."""
    return words.removesuffix(_WITHOUT_ROBOTS)
