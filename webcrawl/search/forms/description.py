"""Describe a page's forms as text, with the labels and choices that the `set` option takes."""

from collections.abc import Iterator

from webcrawl.reading.elements import Element
from webcrawl.reading.forms.controls import FormControl, loose_controls
from webcrawl.reading.forms.fields import Field, fields_of
from webcrawl.reading.page import Page
from webcrawl.reading.selectors import select
from webcrawl.search.browser.signs import has_scripts
from webcrawl.search.forms.alternatives import script_search_box, search_links
from webcrawl.search.forms.candidates import rank_forms
from webcrawl.search.forms.settings import name_of


def described_forms(page: Page, *, is_rendered: bool) -> Iterator[str]:
    ranked, loose = rank_forms(page), loose_controls(page)
    best = next((choice for choice in ranked if choice.summary.is_search and choice.box), None)
    for choice in sorted(ranked, key=lambda choice: choice.summary.index):
        yield f"{choice.summary}: {choice.summary.verdict}"
        yield from _controls(page, choice.form.controls, choice.box.element if choice is best and choice.box else None)
    if fields_of(page, loose):
        box = None if best else script_search_box(page)
        yield "in no form, so only a script reads them:"
        yield from _controls(page, [c for c in loose if not c.is_button], select(page, box.field)[0] if box else None)
    elif not ranked:
        yield f"no forms on {page.url}"
    if not best:
        yield from (f"a search form may be at {url}" for url in search_links(page)[:3])
        if has_scripts(page) and not is_rendered:
            yield "--render always shows what scripts add"


def _controls(page: Page, controls: list[FormControl], query_box: Element | None) -> Iterator[str]:
    fields = fields_of(page, controls)
    width = max((len(field.label) for field in fields), default=0)
    for field in fields:
        remark = "takes the query" if field.controls[0].element == query_box else _choices(field)
        yield f"  {field.label:{min(width, 40)}}  {field.kind:8}  {remark}".rstrip()
    if buttons := [control.caption for control in controls if control.is_button and control.caption]:
        yield f"  buttons: {' | '.join(buttons)}"


def _choices(field: Field) -> str:
    """List a field's choices, with the preselected ones in brackets."""
    if field.kind == "checkbox" and len(field.choices) == 1:
        return "[yes] | no" if field.choices[0].is_chosen else "yes | [no]"
    return " | ".join(f"[{name_of(field, c)}]" if c.is_chosen else name_of(field, c) for c in field.choices)
