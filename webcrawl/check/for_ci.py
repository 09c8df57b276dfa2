"""A check's problems as SARIF, for code hosts, and as JUnit XML, for CI servers. They are feed formats."""

import json
from abc import abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote
from xml.etree import ElementTree

from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter

from webcrawl import __version__
from webcrawl.check.problems import KINDS, UNFINISHED, as_line, shown
from webcrawl.fetching.open_run import run_of
from webcrawl.starts import local_path
from webcrawl.store import problems
from webcrawl.store.database import Store
from webcrawl.store.problems import Problem


class _ProblemsExporter(BaseItemExporter):
    """The items are pages, so it passes over them and takes the problems from the store."""

    def __init__(self, file: BinaryIO, store: Store, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file, self._store = file, store

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: BinaryIO, **options: Any) -> Self:
        run = run_of(crawler)
        assert run
        return cls(file, run.store, **options)

    def export_item(self, item: Any) -> None:
        pass

    def finish_exporting(self) -> None:
        self._file.write(self._document(self._store.meta(UNFINISHED)) + b"\n")

    @abstractmethod
    def _document(self, unfinished: str | None) -> bytes:
        """`unfinished` is the verdict of a run that did not get through, which must not look like a pass."""


class SarifExporter(_ProblemsExporter):
    def _document(self, unfinished: str | None) -> bytes:
        rules = [{"id": kind, "shortDescription": {"text": meaning}} for kind, meaning in KINDS.items()]
        notices = [{"level": "error", "message": {"text": unfinished}}] if unfinished else []
        run = {
            "tool": {"driver": {"name": "webcrawl", "version": __version__, "rules": rules}},
            "invocations": [{"executionSuccessful": not unfinished, "toolExecutionNotifications": notices}],
            "columnKind": "unicodeCodePoints",
            "results": [_result(problem) for problem in problems.in_order(self._store)],
        }
        return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1).encode()


def _result(problem: Problem) -> dict[str, Any]:
    region = {"startLine": problem.line, "startColumn": problem.column}
    return {
        "ruleId": problem.kind,
        "level": "error",
        "message": {"text": problem.detail.replace("[", r"\[").replace("]", r"\]")},  # or it could spell a link
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(problem.url)}, "region": region}}],
    }


def _uri(url: str) -> str:
    """A code host knows a file by its path from the checkout, which is the current folder in CI."""
    if url.startswith("file:") and (path := local_path(url)).is_relative_to(Path.cwd()):
        return quote(path.relative_to(Path.cwd()).as_posix(), errors="surrogateescape")
    return url


class JunitExporter(_ProblemsExporter):
    """A test case for each page, and for each other file that has a problem."""

    def _document(self, unfinished: str | None) -> bytes:
        by_url: defaultdict[str, list[Problem]] = defaultdict(list)
        by_url.update((url, []) for url in problems.checked_urls(self._store))
        for problem in problems.in_order(self._store):
            by_url[problem.url].append(problem)
        counts = {
            "tests": str(len(by_url) + bool(unfinished)),
            "failures": str(sum(map(bool, by_url.values()))),
            "errors": str(int(bool(unfinished))),
        }
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", counts, name="webcrawl check")
        for url, found in by_url.items():
            case = ElementTree.SubElement(suite, "testcase", classname="check", name=shown(url), file=shown(url))
            if found:
                failure = ElementTree.SubElement(case, "failure", type=found[0].kind, message=as_line(found[0]))
                failure.text = "\n".join(map(as_line, found))
        if unfinished:
            case = ElementTree.SubElement(suite, "testcase", classname="check", name="the check ran to its end")
            ElementTree.SubElement(case, "error", message=unfinished)
        ElementTree.indent(root)
        text = ElementTree.tostring(root, "unicode", xml_declaration=True)
        return text.translate({0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD}).encode(errors="replace")
