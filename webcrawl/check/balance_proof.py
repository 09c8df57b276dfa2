"""Show quickly that a plainly written page has no mistake in its tags. Most pages are, and the full check is slow.

The proof takes only well-formed tags, each known, closed by its own end tag, and ending no other element on the way.
Whatever it does not take goes to `balance`, so it never decides that a page is wrong.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from webcrawl.check import elements
from webcrawl.check.elements import ImpliedEnd

_SPACE = r"[ \t\n\r\f]"
_ATTRIBUTES = rf"""(?:{_SPACE}++[^\s"'<>/=]++(?:="[^"]*+"|='[^']*+'|=[^\s"'<>]++)?+)*+{_SPACE}*+"""
_RAW = "|".join(sorted(elements.RAW_TEXT - {"plaintext"}))
# Gives a tag's name, with the slash of an end tag; the slash that ends it; or the name of a whole element of raw text.
# What is none of these, nor a comment or a declaration, takes the rest of the page with it and gives "!".
_MARKUP = re.compile(
    rf"""<(?:(?!(?:{_RAW})[\s/>])(/?[a-z][a-z0-9-]*+){_ATTRIBUTES}(/?)>
         |({_RAW}){_ATTRIBUTES}>(?:[^<]++|<(?!/?\3|!--))*+</\3>
         |!--(?!-?>)(?>.*?--!?>)|(?:!doctype|\?)[^>]*+>
         |(?=[a-z/!?])(.).*)""".encode(),
    re.X | re.S,
)
_RULES = frozenset(rule for rules in elements.IMPLIED_ENDS.values() for rule in rules)

_Markup = tuple[bytes, bytes, bytes, bytes]


class _Context(NamedTuple):
    """All that decides which elements may begin at a place."""

    content: str = "html"  # "svg"; or "head" or "text", for less than HTML
    armed: frozenset[ImpliedEnd] = frozenset()  # the rules that would end an open element


class _Place:
    """Within an element: what each start tag that has been seen there leads to."""

    def __init__(self, context: _Context) -> None:
        self.context = context
        self.known: dict[_Markup, tuple[_Markup | None, _Place]] = {}


def is_plainly_balanced(html: str) -> bool:
    found: list[_Markup] = _MARKUP.findall(html.encode(errors="replace").lower())
    end: _Markup | None = None
    place = _place(_Context())
    outer: list[tuple[_Markup | None, _Place]] = []
    once: set[_Markup] = set()
    for markup in found:
        if markup == end:
            end, place = outer.pop()
            continue
        if not (step := place.known.get(markup)):
            if not (step := _step(place.context, markup)):
                return False
            name = markup[0].decode()
            if name not in elements.ONCE_IN_A_PAGE:
                place.known.update({markup: step} if elements.is_standard(name) else {})
            elif markup in once:
                return False
            once.add(markup)
        if step[0]:
            outer.append((end, place))
            end, place = step
    return not outer


@cache
def _place(context: _Context) -> _Place:
    return _Place(context)


@lru_cache(maxsize=1024)
def _step(context: _Context, markup: _Markup) -> tuple[_Markup | None, _Place] | None:
    """The end tag that a start tag calls for, if any, and the place after it. None if the proof cannot take it."""
    tag, closes_itself, raw, _ = markup
    name, end = (tag or raw).decode(), (b"/" + tag, b"", b"", b"")
    if context.content == "text" or name == "plaintext":
        return None
    if context.content == "svg" or name == "svg":
        if name not in elements.KNOWN["svg"]:
            return None
        content = "svg" if elements.content_language(name, "svg", "") == "svg" else "text"
        return None if raw or closes_itself else end, _place(_Context(content))
    if not (name in elements.KNOWN["html"] or elements.is_custom(name)):
        return None
    if (context.content == "head" and name not in elements.HEAD_CONTENT) or any(
        name in rule.starts for rule in context.armed
    ):
        return None
    if raw or name in elements.VOID:
        return None, _place(context)
    unfenced = {rule for rule in context.armed if name not in elements.FENCES[rule.fence]}
    armed = frozenset(unfenced | {rule for rule in _RULES if name in rule.ends})
    return None if closes_itself else (end, _place(_Context("head" if name == "head" else "html", armed)))
