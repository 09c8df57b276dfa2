"""URLs that lead nowhere new, or that would do harm. Losing a real page is the worse fault, so each rule is narrow."""

import re
from collections import Counter
from urllib.parse import unquote, unquote_plus

from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

MAX_URL_LENGTH = 8000
MAX_REPEATS = 3

SIGN_OUT = Reason(Cause.SIGN_OUT, "a sign-out link")
NOISE = Reason(Cause.NOISE, "a session id or tracking parameter; the plain address is used")

_SIGN_OUT_WORDS = r"(?:user|do|customer)?[\s_-]?(?:log|sign)[\s_+-]?(?:out|off)|abmelden|ausloggen|d[eé]connexion"
_SIGN_OUT_TEXT = re.compile(rf"{_SIGN_OUT_WORDS}|se d[eé]connecter|cerrar sesi[oó]n|uitloggen|выйти|выход", re.I)
_SIGN_OUT_PATH = re.compile(rf"[/:](?:{_SIGN_OUT_WORDS})(?:\.(?:php|aspx?|jsp|cgi|do|action))?(?:[/;]|$)", re.I)
_SIGN_OUT_PAGE = re.compile(rf"/(?:{_SIGN_OUT_WORDS})\.html?$", re.I)
_SIGN_OUT_QUERY = re.compile(
    rf"(?:^|[&;])(?:(?!(?:q|s|query|search|tag)=)\w+=)?(?:special:)?(?:{_SIGN_OUT_WORDS})(?:[&;=]|$)", re.I
)
_VIEW_QUERY = re.compile(
    r"(?:^|[&;])(?:(?:action|do|veaction)=(?:edit|editsource|history|diff|revisions|revert|recall|delete|purge|"
    r"watch|unwatch|info|backlink|login|register|resendpwd|lostpassword|reply|quote|post|newreply|newthread)"
    r"|mode=(?:login|register|reply|quote|post|edit|sendpassword)|(?:oldid|replytocom)=\d+|diff=(?:prev|next|cur))"
    r"(?:[&;]|$)",
    re.I,
)
_SPECIAL_PAGE = re.compile(
    r"[/=]Special:(?:UserLogin|CreateAccount|RecentChanges|WhatLinksHere|MobileDiff|Diff|History|Contributions|Log\b)"
)
_LISTING_ORDER = re.compile(r"C=[NMSD](?:[;&]O=[AD])?(?:[;&][FV]=\d)*|[NMSD]=[AD]")  # Apache's and nginx's
_SIGN_IN_PATH = re.compile(r"(?:log|sign)[_-]?(?:in|on|up)(?:\.\w+)?/?$", re.I)
_RETURN_ADDRESS = re.compile(r"(?:^|&)(?:next|return\w*|redirect\w*|came_from|continue|destination)=", re.I)
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=.*"
    r"|(?:sess(?:ion)?[_-]?id|session)=(?:(?=\D*\d)[a-z\d]{16,}|[\da-f-]{32,})|sid=[0-9a-f]{26,}",
    re.I,
)
_ESCAPED_AGAIN_AND_AGAIN = re.compile(r"%252525[2-7][\dA-F]|(?:amp(?:;|%(?:25)*3B)){3}", re.I)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*|/\(S\(\w+\)\)", re.I)


def trap_reason(url: str, text: str = "", *, signed_in: bool = False) -> Reason | None:
    """Why a link, labelled `text`, should not be followed."""
    parts = urls.split(url)
    path, query = unquote(parts.path), unquote_plus(parts.query)
    if _SIGN_OUT_PATH.search(path) or (query and _SIGN_OUT_QUERY.search(query)):
        return SIGN_OUT
    # These might be pages about signing out, so they are avoided only when there is a session to lose.
    if signed_in and (_SIGN_OUT_PAGE.search(path) or _SIGN_OUT_TEXT.fullmatch(text)):
        return SIGN_OUT
    is_view = query and (_VIEW_QUERY.search(query) or (_RETURN_ADDRESS.search(query) and is_sign_in_page(url)))
    if is_view or _SPECIAL_PAGE.search(f"{path}?{query}"):
        return Reason(Cause.TRAP, "an edit, history or sign-in view")
    if parts.query and path.endswith("/") and _LISTING_ORDER.fullmatch(parts.query):
        return Reason(Cause.TRAP, "a folder's listing in another order")
    return endless_reason(url)


def is_sign_in_page(url: str) -> bool:
    return bool(_SIGN_IN_PATH.search(urls.split(url).path))


def endless_reason(url: str) -> Reason | None:
    """The signs of a relative link that resolves to something new every time."""
    parts = urls.split(url)
    if parts.path.count("/") > MAX_REPEATS:
        words = Counter(segment for segment in parts.path.split("/") if len(segment) > 1 and not segment.isdigit())
        others = Counter(parts.path.split("/")[1:])
        if max(words.values(), default=0) > MAX_REPEATS or max(others.values()) > 2 * MAX_REPEATS:
            return Reason(Cause.TRAP, "a path that repeats itself")
    if parts.query.count("&") >= MAX_REPEATS and max(Counter(parts.query.split("&")).values()) > MAX_REPEATS:
        return Reason(Cause.TRAP, "a query that repeats itself")
    if _ESCAPED_AGAIN_AND_AGAIN.search(url):
        return Reason(Cause.TRAP, "an address that is escaped once more at each step")
    return None


def without_noise(url: str) -> str:
    """`url` without session ids and tracking parameters."""
    address, mark, query = url.partition("?")
    kept = [pair for pair in query.split("&") if not _NOISE_PARAMETER.fullmatch(pair)]
    return _PATH_SESSION.sub("", address) + (mark + "&".join(kept) if kept else "")
