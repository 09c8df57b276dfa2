"""TOML files that people write by hand, with errors that name a line."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

_COMMENT = re.compile(r"^[ \t]*#.*", re.M)


def read_toml(text: str) -> dict[str, Any]:
    """Parse TOML. Raises ValueError with a message that is meant to follow the file's name."""
    try:
        return tomllib.loads(re.sub("\r\n?", "\n", text))
    except tomllib.TOMLDecodeError as error:
        hint = "; write a pattern in 'single quotes'" if "\\" in str(error) else ""
        hint = "; its quotes are curly ones" if re.search("= *[“”‘’]", text) else hint
        raise ValueError(f"is not valid TOML: {error}{hint}") from None
    except RecursionError:
        raise ValueError("is nested too deep") from None


def line_of(keys: Sequence[str], text: str) -> int:
    """The line of a nested key. tomllib keeps no positions, so each key is looked for after the one that holds it."""
    text, position = _COMMENT.sub("", re.sub("\r\n?", "\n", text)), 0
    for depth, key in enumerate(keys):
        before = r"(?<![\w-])" if depth else r"^[ \t\[]*"
        written = re.compile(rf"""{before}["']?{re.escape(key)}["']?(?=[ \t]*[=.\]])""", re.M | re.I)
        position = found.end() if (found := written.search(text, position)) else position
    return text.count("\n", 0, position) + 1
