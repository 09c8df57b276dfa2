"""Batches on this machine."""

import csv
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import pairwise

import psutil

from tests.support.commands import wait_until
from tests.support.sites import Answer, html, image, tree

UNPACED = ("--delay", 0, "--delay-factor", 0)


def rows_of(folder):
    with (folder / "batch.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["job"]: row for row in csv.DictReader(file)}


def listing(run, *sites):
    (run.folder / "sites.txt").write_text("".join(f"{site.url}\n" for site in sites))
    return "sites.txt"


def test_each_job_is_an_ordinary_crawl_and_the_next_run_updates_it(run, serve):
    first, second = serve(tree(3), host="127.0.0.2"), serve(tree(5), host="127.0.0.3")
    words = ("batch", listing(run, first, second), "--spider", "scrape", "--css", "h1", "--depth", 9, *UNPACED)
    result = run(*words, "--out", "all", "-O", "rows.jsonl", "-q")
    (one, other) = rows_of(run.folder / "all").values()
    assert (result.code, result.stdout + result.stderr, one["items"], other["pages"]) == (0, "", "3", "5")
    folder = run.folder / "all" / one["job"]
    assert run("export", folder, "items").stdout == (folder / "rows.jsonl").read_text() != ""
    assert first.url not in (run.folder / "all" / other["job"] / "crawl.log").read_text()

    first.routes["/p1"] = html("<h1>another heading</h1>")
    assert run(*words, "--out", "all").code == 0
    assert [row["changed"] for row in rows_of(run.folder / "all").values()] == ["1", "0"]
    assert run("recrawl", "all").code == 0


def test_jobs_take_turns_at_a_host_that_neither_starts_on(run, serve):
    pictures = serve({"*": Answer(image(1).body, "image/png", pause=0.05)}, host="127.0.0.4")
    sites = [
        serve({"/": html("".join(f"<img src={pictures.url}/{n}-{k}.png>" for k in range(6)))}, host=f"127.0.0.{n}")
        for n in (2, 3)
    ]
    assert run("batch", listing(run, *sites), "--spider", "mirror", "--delay", 0.2, "--robots", "ignore").code == 0
    askers = [target[1] for target in pictures.targets]
    assert (len(askers), sum(a != b for a, b in pairwise(askers)) <= 3) == (12, True)


MISBEHAVING = """
    import asyncio, os, signal, scrapy

    class Good(scrapy.Spider):
        name = "good"
        def parse(self, response):
            yield {"url": response.url}
            yield from response.follow_all(css="a")

    class Other(Good):
        name = "other"

    class Crashing(Good):
        name = "crashing"
        def parse(self, response):
            os.kill(os.getpid(), signal.SIGKILL)

    class Spinning(Good):
        name = "spinning"
        def parse(self, response):
            while True:
                os.read(os.pipe()[0], 1)

    class Sleeping(Good):
        name = "sleeping"
        async def parse(self, response):
            await asyncio.Event().wait()

    class Unmade(Good):
        name = "unmade"
        def __init__(self, **given):
            raise KeyError("no such shop")
"""


def test_a_job_that_crashes_blocks_or_hangs_costs_no_other(run, serve, project):
    project.add(MISBEHAVING)
    names = ("good", "other", "crashing", "spinning", "sleeping", "unmade")
    starts = {name: serve(tree(15, pause=0.1), host=f"127.0.0.{n}").url for n, name in enumerate(names, 2)}
    jobs = "".join(f"[jobs.{name}]\nspider = '{name}'\nstart = '{url}'\n" for name, url in starts.items())
    (project.folder / "jobs.toml").write_text(jobs)
    result = run("batch", "jobs.toml", "--patience", 12, *UNPACED, cwd=project.folder)
    rows = rows_of(project.folder / "crawls/batch")
    assert [(rows[name]["status"], rows[name]["pages"]) for name in names[:2]] == [("0", "16")] * 2  # home twice
    causes = {"crashing": "crashed (Killed)", "spinning": "hung", "sleeping": "hung", "unmade": "no such shop"}
    assert {name: words for name, words in causes.items() if words in rows[name]["message"]} == causes
    assert (result.code, [name for name in names if f"  {name}: failed" in result.stderr]) == (1, list(causes))


UNTIDY = """
    import concurrent.futures, sys, scrapy

    class NeverClosed:
        def __init__(self):
            self.file = open("rows.txt", "w")
        def process_item(self, item):
            self.file.write("row\\n")
            return item

    class Untidy(scrapy.Spider):
        name, custom_settings = "untidy", {"ITEM_PIPELINES": {NeverClosed: 1}}
        @classmethod
        def from_crawler(cls, crawler, **given):
            crawler.settings.set("FEEDS", {"own.jsonl": {"format": "jsonl"}}, "spider")
            return super().from_crawler(crawler, **given)
        def parse(self, response):
            Untidy.pool = concurrent.futures.ProcessPoolExecutor(1)
            yield {"size": self.pool.submit(len, "four").result()}

    class Leaving(scrapy.Spider):
        name = "leaving"
        def __init__(self, **given):
            sys.exit()
"""


def test_spiders_that_fork_exit_or_leave_files_open_lose_nothing_and_hold_up_nothing(run, serve, project):
    project.add(UNTIDY)
    result = run("batch", "--all", "-a", f"start={serve(tree(1)).url}", cwd=project.folder)
    rows = rows_of(project.folder / "crawls/batch")
    assert (result.code, rows["leaving"]["status"], rows["untidy"]["status"]) == (1, "1", "0")
    assert [(project.folder / name).read_text() for name in ("rows.txt", "own.jsonl")] == ["row\n", '{"size": 4}\n']


CRASHES_ONCE = """
    import os, scrapy

    class Afresh:
        def open_spider(self):
            self.file = open("rows.txt", "w", buffering=1)
        def process_item(self, item):
            print(item["url"], file=self.file)
            return item

    class Mine(scrapy.Spider):
        name, custom_settings = "mine", {"ITEM_PIPELINES": {Afresh: 1}}
        def parse(self, response):
            if response.url.endswith("/p7") and not os.path.exists("crashed"):
                os.mkdir("crashed")
                os._exit(9)
            yield {"url": response.url}
            yield from response.follow_all(css="a")
"""


def test_a_restarted_job_gives_its_own_pipeline_every_item(run, serve, project):
    project.add(CRASHES_ONCE)
    result = run("batch", "--all", "-a", f"start={serve(tree(9)).url}", cwd=project.folder)
    rows = set((project.folder / "rows.txt").read_text().split())
    assert (result.code, (project.folder / "crashed").exists(), len(rows)) == (0, True, 9)


def test_ctrl_c_stops_the_jobs_and_the_same_command_goes_on_with_those_that_had_not_ended(run, serve):
    quick, slow = serve(tree(2), host="127.0.0.2"), serve(tree(40, pause=0.2), host="127.0.0.3")
    words = ("batch", listing(run, quick, slow), "--spider", "follow", "--jobs", 1, *UNPACED)
    process = run.start(*words)
    wait_until(lambda: len(slow.targets) > 8)
    process.send_signal(signal.SIGINT)
    stopped = run.finish(process)
    assert (stopped.code, "1 job had not ended" in stopped.stderr) == (4, True)
    quick.log.clear()
    assert (run(*words).code, quick.log, slow.targets.count("/")) == (0, [], 1)
    assert [row["pages"] for row in rows_of(run.folder / "crawls/batch").values()] == ["2", "40"]


def test_a_job_that_hangs_dies_with_a_killed_batch_and_meanwhile_the_folder_is_in_use(run, serve, project):
    site = serve(tree(1))
    project.add(MISBEHAVING)
    (project.folder / "sites.txt").write_text(site.url)
    words = ("batch", "sites.txt", "--spider", "spinning")
    process = run.start(*words, cwd=project.folder)
    wait_until(lambda: site.targets)
    assert "in use by another batch" in run(*words, cwd=project.folder).stderr
    (runner,) = psutil.Process(process.pid).children()
    process.kill()
    wait_until(lambda: not runner.is_running() or runner.status() == psutil.STATUS_ZOMBIE)


def test_a_crawl_that_was_shared_through_redis_is_recrawled_here(run, serve):
    result = run.crawl("follow", serve(tree(3)).url)
    with closing(sqlite3.connect(result.out / "crawl.sqlite")) as db, db:
        invocation = json.loads(db.execute("SELECT invocation FROM runs").fetchone()[0])
        invocation["arguments"]["redis"] = "redis://127.0.0.1:1/0"
        db.execute("UPDATE runs SET invocation = ?", [json.dumps(invocation)])
    assert run("recrawl", result.out).code == 0


HOLDS_A_HOST = """
import asyncio, sys
from pathlib import Path
from webcrawl.fetching import limiter
from webcrawl.web.pacing import HostAnswer, PaceSettings

limiter.LONGEST_HOLD = 0.1
in_flight, order = set(), []

async def job(name):
    own = limiter.HostLimiter(PaceSettings(0, 0, 3), locks=Path(sys.argv[1]))
    async def ask():
        while order.count("a") < 50 or order.count("b") < 50:
            turn = await own.enter("host")
            in_flight.add((name, turn))
            order.append(name)
            assert {each for each, _ in in_flight} == {name}
            await asyncio.sleep(0.01)
            in_flight.discard((name, turn))
            own.leave(turn, HostAnswer())
    await asyncio.gather(*(ask() for _ in range(4)))

async def main():
    await asyncio.gather(job("a"), job("b"))

asyncio.run(main())
"""


def test_two_busy_jobs_never_ask_a_host_at_once_and_neither_starves(tmp_path):
    done = subprocess.run([sys.executable, "-c", HOLDS_A_HOST, tmp_path], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
