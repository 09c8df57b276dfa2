"""The next page as a Link header names it (RFC 8288)."""

import re
from collections.abc import Iterable

from webcrawl.web import urls

_LINK = re.compile(r"""<([^>]*)>((?:"(?:[^"\\]|\\.)*+"|[^,"])*+)""")
_PARAMETER = re.compile(r""";\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))""")


def next_in_header(values: Iterable[bytes], url: str) -> str | None:
    for target, rest in _LINK.findall(b",".join(values).decode(errors="replace")):
        parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
        if "next" in parameters.get("rel", "").lower().split() and "anchor" not in parameters:
            following = urls.address(target, url)
            return following if following and following.startswith(urls.WEB_SCHEMES) else None
    return None
