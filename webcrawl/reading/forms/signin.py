"""Find a page's sign-in form and fill it in."""

import re
from dataclasses import dataclass

from webcrawl.reading.forms.controls import Form, FormControl, forms_of
from webcrawl.reading.forms.submission import Submission, submit
from webcrawl.reading.page import Page

_NAME_TYPES = ("text", "email", "tel")
_NAME_HINT = re.compile(r"user|login|mail|name|account", re.I)
_NEW_ACCOUNT = re.compile(r"regist|sign.?up|new.?password|create", re.I)


@dataclass(frozen=True)
class SignInForm:
    form: Form
    name_box: FormControl | None
    password_box: FormControl

    def submission(self, username: str, password: str) -> Submission | None:
        """Return the request that a browser sends when Enter is pressed, or None if only a script can send it."""
        named = {self.name_box: username} if self.name_box else {}
        return submit(self.form, self.form.default_button, {**named, self.password_box: password})


def sign_in_form(page: Page) -> SignInForm | None:
    """Return the form with exactly one password box. A form with two creates an account or changes a password."""
    forms = [form for form in forms_of(page) if len(_named(form, "password")) == 1]
    if not forms:
        return None
    form = min(forms, key=_makes_an_account)
    boxes = _named(form, *_NAME_TYPES)
    hinted = (box for box in boxes if _NAME_HINT.search(" ".join(box.element.values())))
    return SignInForm(form, next(hinted, boxes[0] if boxes else None), _named(form, "password")[0])


def _named(form: Form, *kinds: str) -> list[FormControl]:
    return [control for control in form.of_kind(*kinds) if control.name]


def _makes_an_account(form: Form) -> bool:
    inputs = (control.element for control in form.controls if control.element.tag == "input")
    return any(_NEW_ACCOUNT.search(" ".join(element.values())) for element in (form.element, *inputs))
