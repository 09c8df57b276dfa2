"""Where a page's source opens and closes its forms, which its tree does not always show."""

from bisect import bisect_left, bisect_right

from turbohtml import TokenType, tokenize

Position = tuple[int, int]  # line and column


class FormTags:
    def __init__(self, source: str) -> None:
        tags = [token for token in tokenize(source) if token.tag == "form"]
        self._starts = [(tag.line, tag.col) for tag in tags if tag.type is TokenType.START_TAG]
        self._ends = [(tag.line, tag.col) for tag in tags if tag.type is TokenType.END_TAG]

    def index(self, start: Position) -> int:
        """Return a form's index among all <form> tags, counting nested ones that a browser ignores."""
        return bisect_left(self._starts, start)

    def open_at(self, position: Position) -> Position | None:
        """Return the start of the form that owns controls at this position: the first <form> since the last </form>."""
        closed = bisect_left(self._ends, position)
        first = bisect_right(self._starts, self._ends[closed - 1]) if closed else 0
        return self._starts[first] if first < len(self._starts) and self._starts[first] < position else None
