"""Batches on a real Dask cluster on loopback."""

import socket
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from tests.batch.test_running import UNPACED, listing, rows_of
from tests.support.commands import wait_until
from tests.support.sites import tree
from webcrawl import __version__
from webcrawl.batch import cluster_worker
from webcrawl.batch.jobs import Project

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, run):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.run, self.address, self.processes = run, f"tcp://127.0.0.1:{port}", {}
        self._start("scheduler", "Scheduler at", "scheduler", "--port", str(port))

    def add_worker(self, name, **variables):
        self._start(
            name, "Registered to", "worker", self.address, "--name", name, "--no-nanny", "--nthreads=1", **variables
        )

    def _start(self, name, when_ready, *words, **variables):
        log = self.run.folder / f"{name}.log"
        with log.open("wb") as file:
            command = [Path(sys.executable).with_name("dask"), *words, *ON_LOOPBACK]
            self.processes[name] = subprocess.Popen(command, env=self.run.env | variables, stdout=file, stderr=file)
        wait_until(lambda: when_ready in log.read_text())


@pytest.fixture
def cluster(run):
    made = Cluster(run)
    yield made
    for process in made.processes.values():
        process.kill()
        process.wait()


def test_a_killed_workers_jobs_resume_on_another_with_that_ones_secret(run, serve, cluster):
    for name in ("ada", "bo"):
        cluster.add_worker(name, SHOP_KEY=f"key-of-{name}")
    sites = [serve(tree(40, pause=0.8), host=f"127.0.0.{n}") for n in (2, 3, 4, 5)]
    small = [serve(tree(1), host=f"127.0.0.{n}") for n in (6, 7)]
    words = ("--spider", "mirror", "--header", "X-Key: ${SHOP_KEY}", "--cluster", cluster.address, *UNPACED)
    process = run.start("batch", listing(run, *sites, *small), *words)
    journal = run.folder / "crawls/batch/.batch/unfinished.jsonl"
    wait_until(lambda: journal.exists() and journal.read_text().count("complete") >= 2)
    wait_until(lambda: all(len(site.targets) > 4 for site in sites) or process.poll() is not None)
    assert not list(run.folder.glob("crawls/batch/*/crawl.sqlite-wal"))
    cluster.processes["ada"].kill()
    result = run.finish(process)
    assert (result.code, [row["pages"] for row in rows_of(run.folder / "crawls/batch").values()]) == (
        0,
        ["40"] * 4 + ["1"] * 2,
    )
    first_and_last = sorted(tuple(site.log[end].headers["X-Key"][7:] for end in (0, -1)) for site in sites)
    assert first_and_last == [("ada", "bo"), ("ada", "bo"), ("bo", "bo"), ("bo", "bo")]
    assert [site.targets.count("/") for site in sites + small] == [1] * 6


def test_an_unfit_worker_is_refused_by_name_and_jobs_stop_with_a_killed_batch(run, serve, cluster):
    site = serve(tree(4000, pause=0.2))
    words = ("batch", listing(run, site), "--spider", "follow", "--cluster", cluster.address, *UNPACED)
    assert "has no workers" in run(*words).stderr
    cluster.add_worker("ada")
    refused = run(*words, "--header", "X-Key: ${SHOP_KEY}")
    assert (refused.code, site.log) == (1, [])
    assert "the worker ada lacks the environment variable SHOP_KEY" in refused.stderr

    process = run.start(*words)
    wait_until(lambda: len(site.targets) > 3)
    process.kill()
    (log,) = run.folder.glob("crawls/batch/*/crawl.log")
    wait_until(lambda: "interrupted" in log.read_text())


def test_an_unfit_worker_that_joins_later_gets_no_job_and_a_batch_without_workers_ends(run, serve, cluster):
    cluster.add_worker("ada", SHOP_KEY="k")
    site = serve(tree(4000, pause=0.2))
    words = ("--spider", "follow", "--header", "X-Key: ${SHOP_KEY}", "--cluster", cluster.address, "--patience", 10)
    process = run.start("batch", listing(run, site), *words)
    wait_until(lambda: site.targets)
    cluster.add_worker("late")
    cluster.processes["ada"].kill()
    result = run.finish(process)
    assert "the worker late lacks the environment variable SHOP_KEY, so it gets no jobs" in result.stderr
    (row,) = rows_of(run.folder / "crawls/batch").values()
    assert (result.code, "no workers left" in row["message"]) == (4, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": "0.9"}, f"has webcrawl {__version__}, and this machine has 0.9"),
        ({"token": "of another folder"}, "does not see the folder"),
        ({"spiders": ["prices"]}, "lacks the project webcrawl.settings (webcrawl.launch.project.UnknownSpiderError"),
    ],
)
def test_a_worker_says_what_it_lacks(tmp_path, change, words):
    (tmp_path / ".batch").mkdir()
    (tmp_path / ".batch/token").write_text("ours")
    project = asdict(Project(str(tmp_path), str(tmp_path), "webcrawl.settings", {}))
    batch = {"project": project, "version": __version__, "token": "ours", "variables": [], "spiders": [], "most": 3}
    assert words in cluster_worker.check(batch | change)
