"""Choosing a page's search form and filling it in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import ancestors, captions_of, css_path, names_of
from webcrawl.reading.forms.controls import Control
from webcrawl.reading.forms.submission import Submission, postback_fields, submit
from webcrawl.reading.page import Page
from webcrawl.reading.selectors import select
from webcrawl.search.forms.alternatives import SearchBox
from webcrawl.search.forms.dates import date_values
from webcrawl.search.forms.ranking import FormChoice, SearchForm, rank_forms

_TOKEN_NAME = re.compile("token|nonce|[cx]srf|ticket|sess|sid|state", re.I)
_TOKEN_LENGTH = 16


class FormError(Exception):
    """The search cannot be made on this page. The message is for the user."""


class NoSearchFormError(FormError):
    """No form was recognised, so a search link or a script's box is worth looking for."""


@dataclass(frozen=True)
class FilledForm:
    """One search, as a request (`None` if only a script can send it) and as things to do in a browser."""

    form: SearchForm
    submission: Submission | None
    in_browser: SearchBox
    has_token: bool  # It may be good for one search only.
    is_scripted: bool  # A script may change what is sent.


def fill_search_form(
    page: Page,
    query: str,
    *,
    date_from: date | None = None,
    date_to: date | None = None,
    form: str | None = None,
    field: str | None = None,
    prefer: Callable[[str], bool] = bool,
) -> FilledForm:
    """Fill in the best search form that can take the query and the dates.

    `form` and `field` are CSS selectors; they overrule a guess, but not a hazard.
    Forms whose action passes `prefer` are tried first. Raises `FormError`.
    """
    refusals = []
    for choice in sorted(_candidates(page, form, field), key=lambda choice: not prefer(choice.summary.action)):
        try:
            dates = date_values(choice.form, choice.box, date_from, date_to)
        except LookupError as error:
            refusals.append(f"{choice.summary}: {error}")
        else:
            return _fill(choice, query, dates)
    raise FormError("; ".join(refusals))


def _candidates(page: Page, form: str | None, field: str | None) -> list[FormChoice]:
    choices = rank_forms(page, set(select(page, field)) if field else None)
    if form:
        named = set(select(page, form))
        choices = [c for c in choices if named.intersection([c.form.element, *ancestors(c.form.element)])]
    usable = [c for c in choices if c.box and (c.summary.is_safe if form or field else c.summary.is_search)]
    if usable:
        return usable
    found = "; ".join(f"{choice.summary}: {choice.summary.verdict}" for choice in choices)
    options = " and ".join(f"{name}={css!r}" for name, css in (("form", form), ("field", field)) if css)
    if options and choices:
        raise FormError(f"cannot search with {options}: {found}")
    if options:
        raise NoSearchFormError(f"no form on {page.url} matches {options}")
    raise NoSearchFormError(f"no search form on {page.url}" + (f": {found}" if found else ""))


def _fill(choice: FormChoice, query: str, dates: dict[Control, str]) -> FilledForm:
    form, box, button = choice.form, choice.box, choice.button
    assert box is not None
    postback = _postback(choice) if form.wraps_page else None
    submission = submit(form, None if postback else button, {box: query, **dates}, postback)
    in_browser = SearchBox(
        field=css_path(box.element),
        button=css_path(button.element) if button and not postback else None,
        other_values=tuple((css_path(control.element), value) for control, value in dates.items()),
    )
    hidden = form.of_kind("hidden")
    has_token = any(
        form.is_post or _TOKEN_NAME.search(each.name) or len(each.value) >= _TOKEN_LENGTH for each in hidden
    )
    is_scripted = bool(
        form.element.get("onsubmit") or (button and (button.element.get("onclick") or not button.is_submit))
    )
    return FilledForm(
        choice.summary, None if choice.summary.needs_browser else submission, in_browser, has_token, is_scripted
    )


def _postback(choice: FormChoice) -> dict[str, str] | None:
    """The fields set by a link or script button that stands in for a submit button."""
    if choice.button and choice.button.is_submit and says.SEARCH.search(choice.button.clues):
        return None
    for element in choice.form.element.iter("a", "input", "button"):
        fields = postback_fields(f"{element.get('href')} {element.get('onclick')}")
        clues = " ".join([*captions_of(element), names_of(element)]) if fields else ""
        others = (says.ADVANCED, says.RESET, says.CHANGE, says.DESTRUCTIVE, says.ACCOUNT)
        if says.SEARCH.search(clues) and not any(other.search(clues) for other in others):
            return fields
    return None
