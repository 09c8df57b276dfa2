"""Find a page's sign-in form and fill it in."""

import re
from dataclasses import dataclass

from form2request import form2request
from form2request._base import Request
from parsel import Selector

_PASSWORD = "input[translate(@type, 'PASWORD', 'pasword')='password']"
_NAME_TYPES = ("text", "email", "tel")
_NAME_HINT = re.compile(r"user|login|mail|name|account", re.I)
_NEW_ACCOUNT = re.compile(r"regist|sign.?up|new.?password|create", re.I)


@dataclass(frozen=True)
class SignInForm:
    form: Selector
    name_field: str | None
    password_field: str

    def submission(self, username: str, password: str) -> Request:
        """What a browser would send, hidden fields included."""
        named = {self.name_field: username} if self.name_field else {}
        return form2request(self.form, {**named, self.password_field: password})


def sign_in_form(html: str, url: str) -> SignInForm | None:
    """The form that asks for one password. One that asks twice makes an account or changes a password."""
    forms = Selector(html, type="html", base_url=url).xpath(f"//form[count(.//{_PASSWORD}[@name]) = 1]")
    if not forms:
        return None
    form = min(forms, key=lambda each: bool(_NEW_ACCOUNT.search(" ".join(each.xpath("@* | .//input/@*").getall()))))
    boxes = [box for box in form.xpath(".//input[@name]") if box.attrib.get("type", "text").lower() in _NAME_TYPES]
    box = next((box for box in boxes if _NAME_HINT.search(" ".join(box.attrib.values()))), boxes[0] if boxes else None)
    return SignInForm(form, None if box is None else box.attrib["name"], form.xpath(f".//{_PASSWORD}/@name").get(""))
