import pytest

from webcrawl.web import pacing, robots, schedule
from webcrawl.web.pacing import HostAnswer, Pace, PaceSettings
from webcrawl.web.robots import Robots

MANNERS = PaceSettings(delay=0.5, factor=2, concurrency=4)


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ("User-agent: WebCrawl/2.0\nDisallow: /a", False),
        ("User-agent: web\nUser-agent: crawl\nUser-agent: webcrawler\nDisallow: /", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: webcrawl\nAllow: /", True),
        ("User-agent: webcrawl\nAllow: /b\nUser-agent: x\nAllow: /\nUser-agent: webcrawl\nDisallow: /*a$", False),
        ("User-agent: *\rDisallow: /a\r", False),
        ("User-agent: *\n" + "#" * robots.MAX_SIZE + "\nDisallow: /", True),
    ],
    ids=range(6),
)
def test_robots_rules(rules, allowed):
    assert Robots(rules.encode(), "webcrawl").allows("http://h.test/a") is allowed


@pytest.mark.parametrize(
    ("agent", "token"), [("webcrawl/1 (+x)", "webcrawl"), ("Mozilla/5.0 (compatible; MyBot/2)", "mybot")]
)
def test_product_token(agent, token):
    assert robots.product_token(agent) == token


@pytest.mark.parametrize(
    ("value", "forbids"),
    [
        ("noindex, NOFOLLOW", True),
        ("none", True),
        ("otherbot: noindex, nofollow", False),
        ("webcrawl: nofollow", True),
        ("max-image-preview: none", False),
    ],
)
def test_nofollow(value, forbids):
    assert robots.forbids_following([value], "webcrawl") is forbids


def test_the_gap_is_the_largest_of_delay_download_time_and_crawl_delay():
    assert Pace(last_start=10, last_duration=0.1).wait(MANNERS, 10) == 0.5
    assert Pace(last_start=10, last_duration=2).wait(MANNERS, 11) == 3
    assert Pace(last_start=10, crawl_delay=86400).wait(MANNERS, 10) == 86400


def test_refusals_back_off_and_end_in_giving_up():
    pace, now, waits = Pace(), 0.0, []
    while not pace.given_up:
        for _ in range(4):  # in flight together
            pace.learn(HostAnswer(refused=True), now, now + 0.5)
        waits.append(pace.wait(MANNERS, now + 0.5))
        now += 100
    assert waits[:-1] == [1, 2, 4, 8, 16, 30, 30]


def test_an_answer_forgives_earlier_refusals():
    pace = Pace(strikes=5)
    pace.learn(HostAnswer(), 0, 1)
    pace.learn(HostAnswer(refused=True), 1, 2)
    assert pace.wait(MANNERS, 2) == 1


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("Fri, 31 Dec 1999 23:59:30 GMT", 30),
        ("Fri, 31 Dec 1999 00:00:00 GMT", 0),
        ("soon", None),
        ("-1", None),
    ],
)
def test_retry_after(value, seconds):
    assert pacing.retry_after(value, "Fri, 31 Dec 1999 23:59:00 GMT", wall_clock=2e9) == seconds


@pytest.mark.parametrize(("changed", "bound"), [(True, schedule.SHORTEST), (False, schedule.LONGEST)])
def test_the_recrawl_interval_moves_to_its_bound(changed, bound):
    interval = schedule.FIRST
    for _ in range(30):
        interval = schedule.next_interval(interval, interval, changed=changed)
    assert interval == bound


def test_looking_early_does_not_lengthen_the_interval():
    assert schedule.next_interval(schedule.FIRST, 60, changed=False) == schedule.FIRST


@pytest.mark.parametrize("line", ["Note: read this", "Request-rate: 1/5", "Allowed: all", "<br>", "Sitemap: /s.xml"])
def test_a_line_that_is_not_understood_does_not_end_its_group(line):
    rules = Robots(f"User-agent: webcrawl\n{line}\nUser-agent: other\nDissalow: /a\nDisallow /b".encode(), "webcrawl")
    assert [rules.allows(f"http://site.test/{name}") for name in "abc"] == [False, False, True]
