"""The request that a browser would send for a form."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256

from form2request import form2request
from parsel import Selector

from webcrawl.reading.elements import text_of, without_fragment
from webcrawl.reading.forms.controls import Control, Form
from webcrawl.reading.forms.safety import is_posted

_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
# HTML reads these labels as other encodings than Python does.
_SENT_AS = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gbk", "euc_kr": "cp949", "shift_jis": "cp932"}


@dataclass(frozen=True)
class Submission:
    method: str
    url: str
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""


def submit(
    form: Form,
    button: Control | None,
    values: Mapping[Control, str],
    encoding: str | None = None,
    extra: Mapping[str, str] | None = None,
) -> Submission | None:
    """Press `button` with `values` typed in and `extra` fields set as a script would. `None` if it goes nowhere."""

    def setting(name: str) -> str:
        return ((button.element.get(f"form{name}") if button else None) or form.element.get(name, "")).strip()

    action = form.page.resolve(setting("action") or form.page.url)
    if action is None or setting("method").lower() == "dialog":
        return None
    action, extra, charset = without_fragment(action), extra or {}, _charset(form, encoding)
    fields = [(name, value) for name, value in _entries(form, button, values, charset) if name not in extra]
    pairs = [(_encode(name, charset), _encode(value, charset)) for name, value in (*fields, *extra.items())]
    method = "POST" if is_posted(form, button) else "GET"
    if method == "POST" and setting("enctype").lower() == "multipart/form-data":
        return _multipart(action, pairs)
    if method == "POST" and setting("enctype").lower() == "text/plain":
        return Submission(method, action, (("Content-Type", "text/plain"),), b"".join(b"%s=%s\r\n" % p for p in pairs))
    # Given the real form, form2request would send disabled controls, no click on an image, and always UTF-8.
    blank = Selector(text="<form></form>", type="html", base_url=action).css("form")
    request = form2request(blank, pairs, click=False, method=method)
    return Submission(request.method, request.url, tuple(request.headers), request.body)


def postback_fields(script: str) -> dict[str, str] | None:
    """The fields that an ASP.NET postback call sets before it submits the page's form."""
    call = _POSTBACK.search(script)
    return {"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]} if call else None


def _entries(
    form: Form, button: Control | None, values: Mapping[Control, str], charset: str
) -> Iterator[tuple[str, str]]:
    for control in form.controls:
        name = control.name
        if control is button and control.kind == "image":
            yield from ((f"{name}.{axis}" if name else axis, "1") for axis in "xy")
        elif name == "_charset_" and control.kind == "hidden":
            yield name, charset.upper().replace("CP125", "windows-125")
        elif name and control in values:
            yield name, values[control]
        elif name and control is button and control.is_submit:
            yield name, control.element.get("value", "Submit" if control.element.tag == "input" else "")
        elif name and not control.is_button and control.kind != "reset":
            yield from ((name, value) for value in _defaults(control))


def _defaults(control: Control) -> list[str]:
    element = control.element
    if control.kind in ("checkbox", "radio"):
        return [] if element.get("checked") is None else [element.get("value", "on")]
    if control.kind == "textarea":
        return [(element.text or "").removeprefix("\n")]
    if control.kind != "select":
        return [control.value]
    options = list(element.iter("option"))
    chosen = [option for option in options if option.get("selected") is not None]
    if element.get("multiple") is None:
        chosen = chosen[-1:] or [option for option in options if option.get("disabled") is None][:1]
    return [option.get("value", text_of(option)) for option in chosen if option.get("disabled") is None]


def _charset(form: Form, page_encoding: str | None) -> str:
    declared = [
        meta.get("charset") or meta.get("content", "").lower().partition("charset=")[2]
        for meta in form.page.root.iter("meta")
    ]
    for label in (*form.element.get("accept-charset", "").replace(",", " ").split(), page_encoding, *declared):
        try:
            name = codecs.lookup((label or "").strip("\"'; ")).name
            keeps_ascii = "a.-\\é".encode(name, "xmlcharrefreplace").startswith(b"a.-\\") and "escape" not in name
        except (LookupError, ValueError):
            continue
        return _SENT_AS.get(name, name) if keeps_ascii else "utf-8"
    return "utf-8"


def _encode(text: str, charset: str) -> bytes:
    return re.sub(r"\r\n?|\n", "\r\n", text).encode(charset, "xmlcharrefreplace")


def _multipart(url: str, pairs: list[tuple[bytes, bytes]]) -> Submission:
    # Derived from the content, so that it is not in the content and a resumed crawl builds the same request.
    boundary = sha256(repr(pairs).encode()).hexdigest()[:32]
    marker = b"--" + boundary.encode()
    part = b'%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    parts = (part % (marker, name.replace(b'"', b"%22").replace(b"\r\n", b"%0D%0A"), value) for name, value in pairs)
    header = ("Content-Type", f"multipart/form-data; boundary={boundary}")
    return Submission("POST", url, (header,), b"".join(parts) + marker + b"--\r\n")
