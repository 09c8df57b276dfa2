"""Whether a page's tags are known and balanced, judged from its source: a DOM is already repaired.

Open elements are kept on a stack, much as a browser keeps them. So that one mistake gives one message, an element that
ends without its end tag is only suspected: if the end tag turns up later, the two make a single `misnested-tag`.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from turbohtml import Token, TokenType, tokenize

from webcrawl.core import elements
from webcrawl.core.elements import Language

ProblemKind = Literal["unclosed-tag", "stray-end-tag", "misnested-tag", "unknown-tag"]


@dataclass(frozen=True, slots=True)
class TagProblem:
    """One mistake. `line` and `column` count from 1, in characters."""

    kind: ProblemKind
    line: int
    column: int
    detail: str


def tag_problems(html: str, *, strict: bool = False, xml: bool = False) -> list[TagProblem]:
    """The mistakes in a page's tags, in source order, in linear time.

    `strict` demands the end tags that HTML lets authors omit. `xml` is for pages served as application/xhtml+xml,
    where every element must be closed and any may close itself.
    """
    source = _Source(html, xml)
    return _Checker(source, strict or xml, xml).run()


@dataclass(slots=True, eq=False)
class _Tag:
    name: str
    line: int
    column: int
    is_end: bool = False
    self_closing: bool = False
    encoding: str = ""
    could_be_end: bool = False  # The second tag of <b>text<b>.

    def __str__(self) -> str:
        return f"<{'/' * self.is_end}{self.name}>"

    @property
    def located(self) -> str:
        return f"{self} at {self.line}:{self.column}"

    def problem(self, kind: ProblemKind, detail: str) -> TagProblem:
        return TagProblem(kind, self.line, self.column, f"{self} {detail}.")


# A private-use character. In a name, it keeps the tokenizer from reading the element's content as raw text.
# After the last line, it shows what the page ends in.
_MARK = "\ue000"
_NOT_RAW_IN_HTML = re.compile(r"(</?noscript)(?=[\s/>])", re.I | re.A)
_NOT_RAW_IN_XML = re.compile(rf"(</?(?:noscript|{'|'.join(sorted(elements.RAW_TEXT))}))(?=[\s/>])", re.I | re.A)
_UNMARKED = {name[:-1] + _MARK: name for name in elements.RAW_TEXT | {"noscript"}}
_XML_OPAQUE = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)", re.S)
_TAG_OPENING = re.compile(r"<(/?)([a-z?][^\s/<>\ue000]{0,40})", re.I)


class _Source:
    """A page's tags, and the places where markup was lost to something left open."""

    def __init__(self, html: str, xml: bool) -> None:
        self.tags: list[_Tag] = []
        self.has_doctype = self.declares_xhtml = False
        self.problems: list[TagProblem] = []
        self.cut_short: TagProblem | None = None
        self.swallowed: dict[str, TagProblem] = {}

        text = html.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if xml:
            text = _XML_OPAQUE.sub(self._blank, text)
        text = (_NOT_RAW_IN_XML if xml else _NOT_RAW_IN_HTML).sub(lambda tag: tag[0][:-1] + _MARK, text) + _MARK
        previous = None
        for token in tokenize(text, capture_source=True):
            self._read(token, previous)
            previous = token
        self._read_ending(text, previous)

    @staticmethod
    def _blank(section: re.Match[str]) -> str:
        """Hide the content of an XML section, which HTML's rules would end at its first ">"."""
        text = section[0]
        if text.startswith("<!--"):
            return text
        return re.sub(".", " ", text) if text.endswith(("]]>", "?>")) else text.replace(">", " ")

    def _read(self, token: Token, previous: Token | None) -> None:
        if name := token.tag:
            tag = _Tag(_UNMARKED.get(name, name), token.line, token.col + 1, token.type is TokenType.END_TAG)
            if not tag.is_end:
                tag.self_closing, tag.encoding = token.self_closing, token.attr("encoding") or ""
                if previous and previous.type is TokenType.TEXT and previous.line == token.line:
                    tag.could_be_end = not token.attrs and bool((previous.data or "").strip())
            self.tags.append(tag)
        elif token.type is TokenType.TEXT:
            if previous and previous.type is TokenType.START_TAG and previous.tag in elements.RAW_TEXT:
                self._read_raw_text(self.tags[-1], token.data or "", previous.attr("src") is not None)
        elif token.type is TokenType.DOCTYPE:
            self.has_doctype = True
            self.declares_xhtml |= "XHTML" in (token.public_id or "")
        elif (token.source or "").startswith("<?xml "):
            self.declares_xhtml = True
        elif "<!--" in (comment := token.data or ""):
            detail = "The comment is not closed, and runs on to the end of the next one."
            self._note_swallowed(comment, TagProblem("unclosed-tag", token.line, token.col + 1, detail))

    def _read_raw_text(self, tag: _Tag, text: str, has_src: bool) -> None:
        if f"<{tag.name}" in text.lower() and not text.endswith(_MARK):
            problem = tag.problem("unclosed-tag", f"is not closed, and runs on to the end of the next {tag}")
            self._note_swallowed(text, problem)
            if has_src and _TAG_OPENING.match(text.lstrip()):
                self.problems.append(problem)

    def _note_swallowed(self, text: str, cause: TagProblem) -> None:
        """Such text may well be meant, so `cause` is only given in place of an imbalance that it explains."""
        balance: Counter[str] = Counter()
        for slash, name in _TAG_OPENING.findall(text):
            balance[name.lower()] += -1 if slash else 1
        self.swallowed.update({name: cause for name, count in balance.items() if count})

    def _read_ending(self, text: str, last: Token | None) -> None:
        line, column, markup = (last.line, last.col, last.source or "") if last else (1, 0, "")
        if last and markup.endswith(_MARK):
            what = "The comment" if markup.startswith("<!--") else f"The markup {markup[:9].rstrip(_MARK)!r}"
        elif last and (last.data or "").endswith(_MARK):
            return
        else:
            # The tokenizer drops a tag that never reaches its ">".
            start = len(text) - len(text.split("\n", line - 1)[-1]) + column
            lost = _TAG_OPENING.search(text, start + len(markup))
            offset = lost.start() if lost else start
            line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset) - 1
            what = f"The tag {lost[0]}" if lost else "The markup"
        detail = f"{what} never ends, so it hides the rest of the page."
        self.cut_short = TagProblem("unclosed-tag", line, column + 1, detail)


@dataclass(slots=True, eq=False)
class _Element:
    tag: _Tag
    language: Language = "html"
    content: Language = "html"
    known: bool = True
    optional: bool = False  # HTML lets its end tag be omitted.
    excused: bool = False  # A missing end tag needs no message: it is implied, or another message covers it.
    culprit: _Tag | None = None  # A namesake within that, going by indentation, took this element's end tag.
    keys: tuple[str, ...] = ()
    firm: "_Element | None" = None  # The innermost element, from this one outwards, that needs an end tag.


@dataclass(slots=True, eq=False)
class _Cut:
    """A tag that ended elements other than its own, and what is to be said about that."""

    by: _Tag | None
    parent: _Element  # The element around that tag.
    crossed: bool = False  # It ended an element that needs an end tag.
    explained: bool = False  # Late end tags need no further message.
    unclosed: dict[_Element, TagProblem] = field(default_factory=dict)


class _Checker:
    """Matches the end tags of one page to its start tags."""

    def __init__(self, source: _Source, strict: bool, xml: bool) -> None:
        self.source, self.strict, self.xml = source, strict, xml
        self.stack = [_Element(_Tag("", 1, 1))]
        self.depths: defaultdict[str, list[int]] = defaultdict(list)  # By name, and by "#fence".
        self.overdue: defaultdict[str, list[tuple[_Element, _Cut]]] = defaultdict(list)
        self.cuts: list[_Cut] = []
        self.found: list[tuple[str, TagProblem]] = []  # With the name of the element that is out of balance.
        self.seen: set[str] = set()
        self.previous = self.stack[0].tag
        self.trusts_indentation = True
        self.ends_ahead: Counter[str] = Counter()  # End tags still to come, less start tags.

    def run(self) -> list[TagProblem]:
        for tag in self.source.tags:
            self.ends_ahead[tag.name] += 1 if tag.is_end else tag.self_closing - 1
        for tag in self.source.tags:
            (self._end if tag.is_end else self._start)(tag)
            self.ends_ahead[tag.name] -= 1 if tag.is_end else tag.self_closing - 1
            self.previous = tag
        self._finish()
        self.found += [(element.tag.name, problem) for cut in self.cuts for element, problem in cut.unclosed.items()]
        problems = [self.source.swallowed.get(name, problem) for name, problem in self.found] + self.source.problems
        return sorted(dict.fromkeys(problems), key=lambda problem: (problem.line, problem.column))

    def _finish(self) -> None:
        top = self.stack[-1]
        if self.source.cut_short:
            self.found.append(("", self.source.cut_short))
        elif self.xml or top.language != "html" or top.tag.name not in elements.RAW_TEXT:
            self._cut(1, None)
        elif top.tag.name != "plaintext":
            self.found.append(("", top.tag.problem("unclosed-tag", "is never closed, so all that follows is its text")))

    def _start(self, tag: _Tag) -> None:
        name = tag.name
        language, known = self._identify(tag)
        content = elements.content_language(name, language, tag.encoding)
        element = _Element(tag, language, content, known=known, excused=not known)
        if not known:
            self.found.append(("", tag.problem("unknown-tag", "is not an element of HTML, SVG or MathML here")))
        if self.xml or language != "html" or not known:
            if not tag.self_closing:
                self._push(element)
            return

        self._imply_tags(tag)
        element.optional = name in elements.OPTIONAL_END
        if name in elements.ONCE_IN_A_PAGE:
            if name in self.seen:
                self.found.append((name, tag.problem("misnested-tag", "comes a second time, but a page has only one")))
                self.overdue[name].append((element, _Cut(tag, self.stack[-1], explained=True)))
                return
            self.seen.add(name)
        if name in elements.VOID:
            return
        if tag.self_closing and name not in elements.RAW_TEXT and name not in elements.ONCE_IN_A_PAGE:
            self._close_itself(element)
        else:
            self._push(element)

    def _identify(self, tag: _Tag) -> tuple[Language, bool]:
        """The language of a start tag, and whether that language has such an element."""
        name, parent = tag.name, self.stack[-1]
        if name in elements.KNOWN[parent.content]:
            return parent.content, True
        if name in elements.KNOWN["html"]:
            return "html", True
        for language in ("svg", "math"):
            if name in elements.KNOWN[language] and (name == language or self.depths[language] or not parent.known):
                return language, True
        # Content MathML and SVG's metadata are open vocabularies.
        open_ended = parent.content == "math" or (parent.content == "svg" and bool(self.depths["metadata"]))
        prefixed = ":" in name and (self.xml or parent.content != "html")
        return parent.content, open_ended or prefixed or elements.is_custom(name)

    def _imply_tags(self, tag: _Tag) -> None:
        """Act on the tags that HTML reads into a place just before this start tag."""
        name, depth = tag.name, len(self.stack)
        while self.stack[depth - 1].content != "html":
            depth -= 1
        if self.stack[depth - 1].tag.name == "head" and name not in elements.HEAD_CONTENT:
            depth -= 1
        for rule in elements.IMPLIED_ENDS.get(name, ()):
            if name == "table" and not self.source.has_doctype:
                continue  # In quirks mode a paragraph may hold a table.
            if name == "a" and self._spare_ends(name) < 0:
                continue  # The outer link is unclosed rather than nested, and will be reported as that.
            fence = self._depth(f"#{rule.fence}")
            for ended in rule.ends:
                if 0 < (found := self._depth(ended)) >= fence and self.stack[found].language == "html":
                    depth = min(depth, found)
        self._cut(depth, tag)
        if name in elements.IMPLIED_IN_TABLE and self.stack[-1].tag.name == "table":
            implied = _Tag(elements.IMPLIED_IN_TABLE[name], tag.line, tag.column)
            self._push(_Element(implied, optional=True, excused=True))

    def _close_itself(self, element: _Element) -> None:
        """<a/> is XHTML's way. In HTML the slash means nothing, and an end tag is still due."""
        cut = _Cut(element.tag, self.stack[-1], explained=True)
        if not self.source.declares_xhtml and (self.strict or not element.optional):
            detail = f"cannot close itself with a slash in HTML; it needs </{element.tag.name}>"
            cut.unclosed[element] = element.tag.problem("unclosed-tag", detail)
        self.cuts.append(cut)
        self.overdue[element.tag.name].append((element, cut))

    def _end(self, tag: _Tag) -> None:
        name, depth = tag.name, self._depth(tag.name)
        if depth and not self._is_spare(tag, self.stack[depth]):
            self._cut(depth + 1, tag)
            self._close(tag)
        elif name in elements.ONCE_IN_A_PAGE and name not in self.seen and not self.xml:
            self.seen.add(name)  # Its start tag was omitted.
            if name != "head":
                self._cut(self._depth("html") + 1, tag)
        elif self.overdue[name]:
            self._end_late(tag, *self.overdue[name].pop())
        elif not (name in elements.VOID and self.source.declares_xhtml):
            self._end_nothing(tag)

    def _is_spare(self, tag: _Tag, element: _Element) -> bool:
        """Whether an end tag would cut through elements that will be closed, when its own will be closed without it."""
        top = self.stack[-1]
        if top is element or self._spare_ends(tag.name) <= 0:
            return False
        inner = top.firm
        if inner is None or inner is element.firm:
            # Ending only elements whose end tags are optional is no sign of a mistake, unless the tag is doubled.
            return self.previous.is_end and self.previous.name == tag.name and self._spare_ends(top.tag.name) >= 0
        return not inner.known or self._spare_ends(inner.tag.name) >= 0

    def _spare_ends(self, name: str) -> int:
        """How many more end tags are to come than the open and coming elements of this name need."""
        return self.ends_ahead[name] - len(self.depths[name])

    def _close(self, tag: _Tag) -> None:
        element, parent = self._pop(), self.stack[-1]
        if parent.tag.name == tag.name:
            # If the parent is left open in the end, this end tag may really have been the parent's.
            parent.excused |= element.excused
            if tag.line == element.tag.line or tag.column >= element.tag.column:
                return
            if tag.column == parent.tag.column:
                parent.culprit = parent.culprit or element.culprit or element.tag
            else:
                self.trusts_indentation = False

    def _end_late(self, tag: _Tag, element: _Element, cut: _Cut) -> None:
        """The end tag of an element that some other tag has already ended."""
        by, start = cut.by or tag, element.tag
        if not (cut.explained or cut.crossed or cut.parent is self.stack[-1]):
            self._end_nothing(tag)
            return
        cut.unclosed.pop(element, None)
        if cut.explained:
            return
        cut.explained = True
        if by.is_end:
            problem = by.problem("misnested-tag", f"comes too soon: {start.located} is not closed until {tag.located}")
        elif cut.crossed:
            problem = by.problem("misnested-tag", f"cannot stand here, and ends {start.located} before {tag.located}")
        else:
            problem = tag.problem("stray-end-tag", f"has nothing to close: {by.located} already ended {start.located}")
        self.found.append((tag.name, problem))

    def _end_nothing(self, tag: _Tag) -> None:
        name, top = tag.name, self.stack[-1]
        firm = top.firm or top
        if not firm.known and name not in elements.VOID:
            # The right end tag for a misspelt start tag, which has its message already.
            self._cut(self._depth(firm.tag.name) + 1, tag)
            self._pop()
            return
        standard = elements.is_standard(name)
        if not standard and not elements.is_custom(name):
            problem = tag.problem("unknown-tag", "is not the end tag of any element of HTML, SVG or MathML")
        elif name in elements.VOID:
            problem = tag.problem("stray-end-tag", f"is not allowed: <{name}> has no end tag")
        else:
            hint = f"; the innermost open element is {top.tag.located}" if top.tag.name else ""
            problem = tag.problem("stray-end-tag", f"has no start tag{hint}")
        self.found.append((name, problem))
        for element in (top, firm):
            # Perhaps this is the element's own end tag, mistyped.
            adjoins = element is top and element.tag.line == tag.line and name not in elements.VOID
            element.excused |= not standard or adjoins or elements.easily_confused(name, element.tag.name)

    def _cut(self, depth: int, by: _Tag | None) -> None:
        """End the elements from `depth` inwards, though their end tags have not come."""
        if depth >= len(self.stack):
            return
        cut = _Cut(by, self.stack[max(0, depth - 2) if by and by.is_end else depth - 1])
        while len(self.stack) > depth:
            element, parent = self._pop(), self.stack[-1]
            name = element.tag.name
            last_in_parent = by is not None and by.is_end and by.name == parent.tag.name
            required = not element.optional or (
                name == "p" and last_in_parent and elements.needs_p_end_tag(parent.tag.name)
            )
            cut.crossed |= required and not element.excused
            if element.tag.could_be_end and parent.tag.name == name and len(self.stack) > depth:
                continue
            self.overdue[name].append((element, cut))
            if (required or self.strict) and not element.excused:
                detail = f"is not closed before {by.located if by else 'the end of the page'}"
                blamed = element.culprit if element.culprit and self.trusts_indentation else element.tag
                cut.unclosed[element] = blamed.problem("unclosed-tag", detail)
        self.cuts.append(cut)

    def _depth(self, key: str) -> int:
        """Where the innermost such element is on the stack, or 0."""
        depths = self.depths[key]
        return depths[-1] if depths else 0

    def _push(self, element: _Element) -> None:
        name = element.tag.name
        if element.language != "html" or not element.known:
            fences = tuple(elements.FENCES) if element.content == "html" else ()
        else:
            fences = elements.fences_of(name) if name in elements.KNOWN["html"] else ()
        element.keys = (name, *(f"#{fence}" for fence in fences))
        element.firm = self.stack[-1].firm if element.optional else element
        for key in element.keys:
            self.depths[key].append(len(self.stack))
        self.stack.append(element)

    def _pop(self) -> _Element:
        element = self.stack.pop()
        for key in element.keys:
            self.depths[key].pop()
        return element
