"""On generated trackers, every marked entry is reached, whatever the routing and wherever a run is interrupted."""

import random
import signal
import string
from urllib.parse import urlencode

import pytest

from tests.support.sites import html
from webcrawl import api


class Tracker:
    """Projects with paged, sorted and filtered lists of issues. Closed issues are listed only on request."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.has_one_script, self.page_size = seed % 2, chance.randint(3, 5)
        self.pager, self.first = chance.choice([("page", 1), ("p", 0), ("seite", 1)])

        def word():
            return "".join(chance.choices(string.ascii_lowercase, k=7))

        self.projects = {
            word(): [(word(), chance.choice(["open", "closed", "wontfix"])) for _ in range(chance.randint(0, 40))]
            for _ in range(chance.randint(2, 4))
        }
        self.unseen = {name for issues in self.projects.values() for name, _ in issues}

    def link(self, label, kind, name, **choices):
        path, choices = ("/index.php", {kind: name, **choices}) if self.has_one_script else (f"/{kind}/{name}", choices)
        return f'<a href="{path}{"?" * bool(choices)}{urlencode(choices)}">{label}</a> '

    def __call__(self, asked):
        path, choices = asked.target.partition("?")[0].split("/"), dict(asked.fields)
        choices |= {path[1]: path[2]} if len(path) > 2 else {}
        if name := choices.get("issue"):
            self.unseen.discard(name)
            return html(f"<h1>{name}</h1><p>All about {name[::-1]}</p>")
        if name := choices.pop("project", None):
            return html(f"<h1>{name}</h1>{self.listing(name, choices)}")
        return html("".join(self.link(each, "project", each) for each in self.projects))

    def listing(self, project, choices):
        number = int(choices.pop(self.pager, self.first))
        names = [name for name, state in self.projects[project] if state == choices.get("state", "open")]
        names = sorted(names, reverse=choices["sort"] == "down") if "sort" in choices else names
        start = (number - self.first) * self.page_size
        rows = "".join(f"<li>{self.link(each, 'issue', each)}" for each in names[start : start + self.page_size])
        steps = [("state", each) for each in ("open", "closed", "wontfix")] + [("sort", "up"), ("sort", "down")]
        links = [self.link(value, "project", project, **choices | {name: value}) for name, value in steps]
        if start + self.page_size < len(names):
            links.append(self.link("Next", "project", project, **choices | {self.pager: number + 1}))
        return f"<ul>{rows}</ul>{''.join(links)}"


@pytest.mark.parametrize(("spider", "seed"), [("mirror", 0), ("mirror", 1), ("check", 2), ("check", 3)])
def test_every_issue_is_reached(serve, tmp_path, spider, seed):
    tracker = Tracker(seed)
    result = api.crawl(spider, serve({"*": tracker}).url, out=str(tmp_path / "out"), delay=0, delay_factor=0)
    assert (result.status, tracker.unseen) == (0, set())


@pytest.mark.parametrize("seed", [0, 1, 4, 5])
def test_and_in_a_resumed_run(serve, run, seed):
    tracker = Tracker(seed)
    site, left = serve({"*": tracker}), len(tracker.unseen) // 2
    run.interrupt("follow", site.url, signal.SIGINT, lambda: len(tracker.unseen) < left, delay=0.005)
    assert (run.crawl("follow", site.url).code, tracker.unseen) == (0, set())


@pytest.mark.parametrize("seed", [4, 5])
def test_and_in_an_update_that_has_one_more_closed_issue(serve, run, seed):
    tracker = Tracker(seed)
    site = serve({"*": tracker}, etags=True)
    run.crawl("mirror", site.url)
    max(tracker.projects.values(), key=len).append(("newest", "closed"))
    tracker.unseen = {"newest"}
    assert (run.crawl("mirror", site.url).code, tracker.unseen) == (0, set())
