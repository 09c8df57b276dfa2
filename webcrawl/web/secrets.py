"""Names that give away a value which must stay out of the store."""

import re
from functools import lru_cache

_HEADER = re.compile(rb"authorization|cookie|token|api-?key|secret", re.I)
_ARGUMENT = re.compile(r"(?:^|[_-])(?:pass(?:word|wd|phrase)?|pwd?|secret|token|api_?key|auth|cookie)(?:[_-]|$)", re.I)


@lru_cache(maxsize=256)
def is_secret_header(name: bytes) -> bool:
    return bool(_HEADER.search(name))


def is_secret_argument(name: str) -> bool:
    return bool(_ARGUMENT.search(name))
