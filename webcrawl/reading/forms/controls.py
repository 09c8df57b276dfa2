"""A page's forms as a person meets them: boxes to type in, their labels, and buttons."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from webcrawl.reading.elements import (
    Element,
    Page,
    ancestors,
    captions_of,
    icons_of,
    kind_of,
    names_of,
    squeeze,
    text_of,
    words,
)

_CONTROL_TAGS = ("input", "button", "select", "textarea")


@dataclass(frozen=True, eq=False)
class Control:
    element: Element
    label: str = ""

    @cached_property
    def kind(self) -> str:
        return kind_of(self.element)

    @property
    def name(self) -> str:
        return self.element.get("name", "")

    @property
    def value(self) -> str:
        return self.element.get("value", "")

    @property
    def is_box(self) -> bool:
        return self.kind in ("text", "search", "input") and self.element.get("readonly") is None

    @property
    def is_submit(self) -> bool:
        return self.kind in ("submit", "image")

    @property
    def is_button(self) -> bool:
        return self.is_submit or self.kind == "button"

    @cached_property
    def caption(self) -> str:
        """What a person reads on or beside the control."""
        if self.is_button:
            return " ".join(captions_of(self.element))
        hints = (self.element.get(name, "")[:100] for name in ("placeholder", "aria-label", "title", "value"))
        return squeeze(" ".join([self.label, *hints])).lower()

    @cached_property
    def clues(self) -> str:
        """The caption, and the names that only the source shows."""
        return f"{self.caption} {names_of(self.element)} {icons_of(self.element)}"

    @cached_property
    def own_name(self) -> str:
        """The name as words, without the containers that frameworks put before it."""
        return words(self.name.rpartition("$")[2])


@dataclass(frozen=True, eq=False)
class Form:
    page: Page
    element: Element
    position: int
    controls: list[Control]

    @property
    def is_post(self) -> bool:
        return self.element.get("method", "").strip().lower() == "post"

    @cached_property
    def boxes(self) -> list[Control]:
        return [control for control in self.controls if control.is_box]

    @cached_property
    def buttons(self) -> list[Control]:
        return [control for control in self.controls if control.is_button]

    @cached_property
    def wraps_page(self) -> bool:
        """Web Forms pages put everything in one form, so that only the button pressed says what is asked."""
        return any(control.name in ("__VIEWSTATE", "__EVENTTARGET") for control in self.controls)

    def of_kind(self, *kinds: str) -> list[Control]:
        return [control for control in self.controls if control.kind in kinds]


def forms_of(page: Page, owned: dict[Element | None, list[Control]]) -> list[Form]:
    """Every form in document order, each with its share of `controls_by_form`."""
    elements = page.root.iter("form")
    return [Form(page, element, position, owned.get(element, [])) for position, element in enumerate(elements)]


def controls_by_form(page: Page) -> defaultdict[Element | None, list[Control]]:
    """The enabled controls of each form; those of no form are under `None`."""
    forms_by_id = {form.get("id"): form for form in page.root.iter("form") if form.get("id")}
    labels = {label.get("for"): text_of(label, 80) for label in page.root.iter("label") if label.get("for")}
    enclosing: dict[Element | None, Element | None] = {None: None}
    disabled: set[Element] = set()
    owned: defaultdict[Element | None, list[Control]] = defaultdict(list)
    for element in page.elements:
        parent = element.getparent()
        enclosing[element] = element if element.tag == "form" else enclosing[parent]
        if parent in disabled or (element.tag in (*_CONTROL_TAGS, "fieldset") and element.get("disabled") is not None):
            disabled.add(element)
        elif element.tag in _CONTROL_TAGS:
            label = labels.get(element.get("id")) or _text_before(element)
            owned[forms_by_id.get(element.get("form"), enclosing[element])].append(Control(element, label))
    return owned


def _text_before(control: Element) -> str:
    """The words just before a control, which serve as its label when no `for` attribute says so."""
    if kind_of(control) == "hidden":
        return ""
    for node in (control, *ancestors(control, 2)):
        parent = node.getparent()
        if parent is None or node.tag == "form":
            break
        for sibling in islice(node.itersiblings(preceding=True), 4):
            if text := squeeze(sibling.tail or ""):
                return text[-60:]
            if any(part.tag in _CONTROL_TAGS and kind_of(part) != "hidden" for part in islice(sibling.iter(), 20)):
                return ""
            if sibling.tag != "a" and (text := text_of(sibling, 61)):
                return text if len(text) <= 60 else ""
        if text := squeeze(parent.text or ""):
            return text[-60:]
    return ""


def options_of(select: Element) -> list[tuple[str, str]]:
    """The value and the text of each option."""
    return [(option.get("value", text_of(option)), text_of(option)) for option in select.iter("option")]
