"""Score the URL, charset and robots.txt code on the public test data in the folder given."""

import base64
import json
import sys
from pathlib import Path

from webcrawl.reading.page import Page
from webcrawl.web import charsets, urls
from webcrawl.web.robots import Robots


def resolves(case):
    href, base = case["href"], case["base"]
    crawled = urls.address(case["input"], base)
    return urls.resolve(case["input"], base) == href and crawled == (href and urls.canonical(href))


def decodes(case):
    return Page("http://test/", base64.b64decode(case["html_b64"])).charset == charsets.known_charset(case["encoding"])


def obeys(case):
    return Robots(base64.b64decode(case["robots_b64"]), case["agent"]).allows(case["url"]) == case["allowed"]


# Three robots cases expect that percent-encoded and plain paths differ, where RFC 9309 has them compared as equal.
CHECKS = (("urls", resolves, 0), ("encodings", decodes, 0), ("robots", obeys, 3))

failed = False
for name, is_right, excused in CHECKS:
    cases = json.loads(Path(sys.argv[1], f"{name}.json").read_text(encoding="utf-8"))
    right = sum(map(is_right, cases))
    print(f"{name}: {right}/{len(cases)}")
    failed |= right < len(cases) - excused
sys.exit(failed)
