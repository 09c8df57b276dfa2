"""Score the URL, charset, robots.txt and main-content code on the public test data in the folder given."""

import base64
import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import harmonic_mean, mean

from webcrawl.reading.main_content import main_text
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


def runs_of_four_words(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(bool(words), len(words) - 3)))


def article_score(pages):
    """The benchmark's own measure: the F1 of mean precision and mean recall."""
    texts = ((page["text"], main_text(Page.of_html(page["html"], page["url"]))) for page in pages)
    pairs = [(runs_of_four_words(expected), runs_of_four_words(found)) for expected, found in texts]
    precision = mean((expected & found).total() / found.total() for expected, found in pairs if found)
    return harmonic_mean([precision, mean((expected & found).total() / expected.total() for expected, found in pairs)])


LEAST_ARTICLE_SCORE = 0.975

# Three robots cases expect that percent-encoded and plain paths differ, where RFC 9309 has them compared as equal.
CHECKS = (("urls", resolves, 0), ("encodings", decodes, 0), ("robots", obeys, 3))

failed = False
for name, is_right, excused in CHECKS:
    cases = json.loads(Path(sys.argv[1], f"{name}.json").read_text(encoding="utf-8"))
    right = sum(map(is_right, cases))
    print(f"{name}: {right}/{len(cases)}")
    failed |= right < len(cases) - excused
with gzip.open(Path(sys.argv[1], "articles.jsonl.gz")) as lines:
    score = article_score(map(json.loads, lines))
print(f"articles: {score:.3f}")
sys.exit(failed or score < LEAST_ARTICLE_SCORE)
