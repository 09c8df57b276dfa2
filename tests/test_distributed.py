import random
import signal
import socket
import subprocess
from contextlib import suppress

import pytest
import redis

from tests.conftest import program
from tests.support.commands import wait_until
from tests.support.sites import Answer, html, linking, moved, text, tree
from webcrawl.distributed import chunks
from webcrawl.distributed.cookies import CookieExchange
from webcrawl.distributed.queue import MOST_IN_TRANSIT
from webcrawl.items import Download, Job, StoredItem, Visit
from webcrawl.reading.result import Reading
from webcrawl.web.links import Link

PASSWORD = "redis-s3cret"


class Cluster:
    def __init__(self, run):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.run, self.url = run, f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        (run.folder / "elsewhere").mkdir()
        self.start_redis()

    def start_redis(self):
        settings = ["--bind", "127.0.0.1", "--port", str(self.port), "--appendonly", "yes", "--requirepass", PASSWORD]
        self.redis = subprocess.Popen(
            [program("Redis", "redis-server"), *settings], cwd=self.run.folder, stdout=subprocess.DEVNULL
        )
        wait_until(self.answers)

    def answers(self):
        with suppress(redis.RedisError):
            return self.client.ping()

    def stop_redis(self):
        self.redis.kill()
        self.redis.wait()

    def workers(self, count):
        workers = [self.run.start("worker", self.url, cwd=self.run.folder / "elsewhere") for _ in range(count)]
        assert all("ready" in worker.stderr.readline() for worker in workers)
        return workers


@pytest.fixture
def cluster(run):
    cluster = Cluster(run)
    yield cluster
    cluster.client.close()
    cluster.stop_redis()


def outputs(result):
    return result.code, result.files(), result.items, result.table("links.csv")


def test_three_workers_share_the_work_and_give_the_same_mirror(serve, run, cluster):
    site = serve(tree(200, pause=0.1) | {"/p7": Answer(bytes(range(256)) * 12_288, "application/zip")})
    alone = outputs(run.crawl("mirror", site.url, out="alone", concurrency=8))
    cluster.workers(3)
    shared = run.crawl("mirror", site.url, redis=cluster.url, concurrency=8)
    assert outputs(shared) == alone
    assert "fetched by 3 workers" in shared.stderr
    assert PASSWORD.encode() not in shared.stderr.encode() + (shared.out / "crawl.sqlite").read_bytes()
    assert not cluster.client.exists("webcrawl:crawls")


@pytest.mark.usefixtures("chromium")
def test_a_late_worker_knows_where_the_start_moved(serve, run, cluster):
    drawn = html("<h1 id=name></h1><script src=/draw.js></script>")
    script = Answer("document.querySelector('h1').append('drawn')", "text/javascript")
    site = serve({"/": linking("/late"), "/late": Answer(drawn, pause=1), "/draw.js": script}, host="127.0.0.2")
    start = serve({"/": moved(site.url + "/")}).url
    (first,) = cluster.workers(1)
    options = {"css": "h1", "depth": 1, "render": "auto", "assets": "scope", "redis": cluster.url}
    collector = run.start(*run.words("scrape", start, **options))
    wait_until(lambda: any(asked.target == "/late" for asked in site.log))
    first.kill()
    cluster.workers(1)
    result = run.finish(collector)
    assert result.column("value") == ["drawn"], result.stderr


@pytest.mark.parametrize("victim", ["worker", "collector", "redis"])
def test_a_death_loses_nothing(serve, run, cluster, victim):
    site = serve(tree(150, pause=0.05))
    (worker,) = cluster.workers(1)
    collector = run.start(*run.words("follow", site.url, redis=cluster.url))
    wait_until(lambda: len(site.log) > 50)
    if victim == "worker":
        worker.kill()
        cluster.workers(1)
    elif victim == "collector":
        collector.kill()
        collector.wait()
        collector = run.start(*run.words("follow", site.url, redis=cluster.url))
    else:
        cluster.stop_redis()
        cluster.start_redis()
    result = run.finish(collector)
    assert (result.code, result.column("outcome")) == (0, ["fetched"] * 150)
    assert len(site.targets) < 150 + 50


def test_one_pace_for_a_host_across_workers(serve, run, cluster):
    refusals = iter([Answer(status=429, headers={"Retry-After": "2"})])
    routes = {"/": linking(*map(str, range(8))), "/3": lambda _: next(refusals, html()), "*": html()}
    site = serve(routes | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.5")})
    cluster.workers(2)
    assert run.crawl("follow", site.url, redis=cluster.url).code == 0
    pages = [asked for asked in site.log if asked.target != "/robots.txt"]
    assert pages[-1].at - pages[0].at >= 0.5 * 7 + 2


def test_two_crawls_do_not_mix_and_files_travel_with_them(serve, run, cluster, tmp_path):
    (tmp_path / "f.toml").write_text('[fields]\nwho = "h1"')
    (tmp_path / "jar.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tname\tann\n")
    site = serve({"/": lambda asked: Answer(html(f"<h1>{asked.headers['Cookie']}</h1>"), pause=0.5)})
    words = ("scrape", site.url, "--redis", cluster.url, "--out")
    crawls = [
        run.start(*words, "a", "--fields", "f.toml", "--cookies", "jar.txt"),
        run.start(*words, "b", "--css", "h1"),
    ]
    cluster.workers(1)
    assert [run.finish(crawl).stdout for crawl in crawls] == [
        f'{{"url": "{site.url}/", "who": "name=ann"}}\n',
        "None\n",
    ]


def test_cookies_that_a_site_sets_reach_every_worker(serve, run, cluster):
    pages = [f"/p{n}" for n in range(120)]
    routes = {
        "/": Answer(linking("/renew"), headers={"Set-Cookie": "session=old"}),
        "/renew": Answer(linking("/add"), headers={"Set-Cookie": "session=new"}),
        "/add": Answer(linking("/drop"), headers={"Set-Cookie": "brief=1"}),
        "/drop": Answer(linking(*pages), headers={"Set-Cookie": "brief=; Max-Age=0"}),
    }
    site = serve(routes | {"*": Answer(html(), pause=0.3)})
    early = list(cluster.workers(2))
    collector = run.start(*run.words("follow", site.url, redis=cluster.url, concurrency=8))
    wait_until(lambda: "/p20" in site.targets)
    for worker in early:  # so that the rest waits for the late one, however slowly it starts
        worker.terminate()
    cluster.workers(1)
    assert "fetched by 3 workers" in run.finish(collector).stderr
    assert {asked.headers["Cookie"] for asked in site.log if asked.target in pages} == {"session=new"}


def test_workers_agree_on_cookies_though_redis_loses_them(cluster):
    one, other, late = (CookieExchange(cluster.client, "crawl:") for _ in range(3))
    one.jars["named", 1].accept([b"a=1", b"b=\xff"], "http://h.test/")
    other.jars["named", 1].accept([b"a=2"], "http://h.test/")
    for each in (one, other, one):
        each.exchange()
    cluster.client.flushall()
    one.exchange()
    late.exchange()
    for each in (one, other, late):
        assert sorted(each.jars["named", 1].header_for("http://h.test/").split(b"; ")) == [b"a=2", b"b=\xff"]
        assert not each.jars[None].header_for("http://h.test/")


def test_a_stalled_collector_does_not_fill_redis(serve, run, cluster):
    def big(_):
        collector.send_signal(signal.SIGSTOP)
        return Answer([bytes(2**20)] * 100, "application/zip")

    site = serve({"/big.zip": big})
    cluster.workers(1)
    collector = run.start(*run.words("mirror", f"{site.url}/big.zip", redis=cluster.url))
    wait_until(lambda: cluster.client.info()["used_memory"] > MOST_IN_TRANSIT - 2**21)
    collector.send_signal(signal.SIGCONT)
    assert list(map(len, run.finish(collector).files().values())) == [100 * 2**20]
    assert cluster.client.info()["used_memory_peak"] < 3 * MOST_IN_TRANSIT


def test_an_unreachable_redis_is_a_clear_error(run):
    url = f"redis://:{PASSWORD}@127.0.0.1:9/0"
    for result in (run("worker", url), run.crawl("follow", "http://127.0.0.1:9/", redis=url)):
        assert (result.code, "redis://127.0.0.1:9/0" in result.stderr, PASSWORD in result.stderr) == (1, True, False)


def test_a_delivery_with_a_lost_chunk_is_dropped(tmp_path):
    job = Job(1, "http://h.test/", "h.test")
    visit = Visit(
        job, download=Download(200, body=random.Random(0).randbytes(2 * chunks.CHUNK_SIZE)), items=[StoredItem("{}")]
    )
    visit.reading = Reading(links=[Link("http://h.test/a")])
    assembler = chunks.Assembler(tmp_path)
    first, _, *rest = chunks.chunks_of(visit, "w")
    assert not any(assembler.add(chunk, {1: job}) for chunk in (first, *rest))
    *_, (arrived, worker) = (assembler.add(chunk, {1: job}) for chunk in chunks.chunks_of(visit, "w"))
    assert (arrived.download.body, worker) == (visit.download.body, "w")
    assert (arrived.links, arrived.items) == (visit.links, visit.items)


@pytest.mark.parametrize("credentials", ["", ":wrong@"])
def test_a_refused_password_says_where_to_put_it(run, cluster, credentials):
    result = run("worker", f"redis://{credentials}127.0.0.1:{cluster.port}/0")
    assert result.code == 1
    assert "WEBCRAWL_REDIS_PASSWORD" in result.stderr
