"""The names of referrer policies, as headers and markup give them."""

from collections.abc import Iterable

NO_REFERRER = "no-referrer"
DEFAULT = "strict-origin-when-cross-origin"

_POLICIES = frozenset({
    NO_REFERRER, "no-referrer-when-downgrade", "same-origin", "origin", "strict-origin", "origin-when-cross-origin",
    DEFAULT, "unsafe-url",
})  # fmt: skip
_OLD_META_NAMES = {
    "never": NO_REFERRER,
    "default": DEFAULT,
    "always": "unsafe-url",
    "origin-when-crossorigin": "origin-when-cross-origin",
}


def known_policy(written: str) -> str | None:
    name = written.strip().lower()
    return name if name in _POLICIES else None


def policy_of_page(header: str, meta_contents: Iterable[str]) -> str | None:
    """Return a page's referrer policy: the last valid one, with <meta> counting as later than the header."""
    named = [*header.split(","), *(_OLD_META_NAMES.get(content, content) for content in meta_contents)]
    return next(filter(None, map(known_policy, reversed(named))), None)
