"""Links that change something when they are followed: they fill a cart, cast a vote or delete a thing.

The same words name pages that only explain such things, so a word counts only with something for it to act on.
"""

import re
from urllib.parse import unquote, unquote_plus

from webcrawl.web import media, urls
from webcrawl.web.reasons import Cause, Reason

REASON = Reason(Cause.ACTION, "a link that would change something, such as a cart or a vote")

_LIST = (
    r"(?:shopping-?)?(?:cart|basket|bag|trolley|wish-?list|compare|favou?rites?|warenkorb|panier|carrito|winkelwagen)"
)
_EDIT = r"(?:add|remove|del|delete|update|empty|clear|ajouter|hinzufuegen|agregar)"
_ON_A_LIST = (
    rf"(?:{_EDIT}(?:-?(?:product|item))?-?(?:to|from|au|al|2)?-?{_LIST}|{_LIST}-?{_EDIT}|buy-?now|remove-?item)"
)
_VERB = (
    r"(?:delete|del|remove|destroy|trash|(?:up|down|un)?vote(?:-?(?:up|down))?|(?:un|dis)?like|(?:un)?subscribe"
    r"|unfollow|approve|reject|mark-?(?:as-?)?read)"
)
_THING = r"(?:-?(?:item|post|comment|entry|product|user|file|message|topic|record))?"
_SCRIPT = r"(?:\.(?:php|aspx?|jsp|cgi|do|action))?"
_ID = r"(?!(?:19|20)\d\d(?:/|$))(?:\d+|[\da-f-]{24,})"  # not a year
_COMMAND = r"(?:\w*action|act|do|op|cmd|task|mode|func)"

# These are left for `re` to compile when they are first used: that is slow, and many crawls use none.
_PATH = (
    rf"/{_ID}/(?:{_VERB}{_THING}|{_ON_A_LIST})/?$|/(?:{_VERB}{_THING}|{_ON_A_LIST}|{_LIST}/{_EDIT})/(?:[a-z]+/)?{_ID}(?:/|$)"
    rf"|^(?:/\w\w|/checkout|/shop)?/(?:{_LIST}/{_EDIT}|{_ON_A_LIST}){_SCRIPT}(?:/|$)"
)
_PATH_BEFORE_QUERY = rf"/(?:{_VERB}{_THING}|{_ON_A_LIST}|{_LIST}/(?:{_EDIT}|change)){_SCRIPT}/?$"
_PARAMETER = (
    rf"{_ON_A_LIST}(?:=.*)?|{_VERB}{_THING}(?:-?id)?=(?:[+ -]?\d+|up|down|yes|true)"
    rf"|{_COMMAND}=(?:\w+[./])?(?:{_VERB}{_THING}|{_ON_A_LIST}|add{_THING}|buy|rate)|route=[\w/]*{_LIST}[/.|]{_EDIT}"
)
_ONLY_SHOWS = r"(?:lang|language|locale|hl|v|version|view|tab|page|highlight|ref|utm-\w+)=.*"
_TOKEN = r"(?:-wpnonce|sesskey|sectok|form-key|authenticity-token|-?[cx]srf[\w-]*)=.+"
_NAMES_COMMAND = rf"{_COMMAND}=(?!view|show|list|display|read|download|get).+"
_LIST_LABEL = (
    r"(?:add to|remove from) (?:my |your |shopping )*(?:cart|basket|bag|trolley|wish ?list|compare|favou?rites)"
    r"|in den (?:warenkorb|einkaufswagen)|ajouter au panier|a(?:ñadir|gregar) (?:al carrito|a la cesta)"
    r"|aggiungi al carrello|adicionar ao carrinho|in winkelwagen|(?:dodaj )?do koszyka"
    r"|в корзину|加入购物车|カートに入れる"
)
_VERB_LABEL = (
    r"delete|remove|(?:up|down)?vote(?: up| down)?|unsubscribe|löschen|entfernen|supprimer|eliminar|удалить|删除|削除"
)


def changes_something(url: str, text: str = "") -> bool:
    """Whether a link's address, or its label `text`, says so."""
    parts = urls.split(url)
    if not parts.query and media.type_by_name(parts.path):
        return False
    path, label = _plain(unquote(parts.path)), text.lower().strip(" +»›!")
    pairs = [pair for pair in re.split("[&;]", _plain(unquote_plus(parts.query))) if pair]
    pairs = [pair for pair in pairs if not re.fullmatch(_ONLY_SHOWS, pair)]
    if re.search(_PATH, path) or (re.fullmatch(_LIST_LABEL, label) and (pairs or re.search(r"/\d+(?:/|$)", path))):
        return True
    if not pairs:
        return False
    if re.search(_PATH_BEFORE_QUERY, path) or _has(_PARAMETER, pairs):
        return True
    if _has(_TOKEN, pairs) and _has(_NAMES_COMMAND, pairs):
        return True
    return len(pairs) > 1 and bool(re.fullmatch(_VERB_LABEL, label)) and not any(p.endswith(f"={label}") for p in pairs)


def ends_in_a_verb(written: str) -> bool:
    return bool(re.search(_PATH_BEFORE_QUERY, _plain(written.partition("?")[0])))


def _has(pattern: str, pairs: list[str]) -> bool:
    return any(re.fullmatch(pattern, pair) for pair in pairs)


def _plain(text: str) -> str:
    return text.lower().replace("_", "-")
