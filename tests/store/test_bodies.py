import gzip
import random
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.sites import Answer
from webcrawl.store.compression import compressed, original
from webcrawl.store.database import Store

TESTS = Path(__file__).parent.parent
TEXT = b"<!doctype html><title>Tea</title><img src=noise.png><img src=large.png>" + b"<p>Green tea" * 2000
NOISE = random.Random(1).randbytes(5000)
LARGE = NOISE * 300

KILLED_WHILE_UPGRADING = """
import os, signal, sys
from itertools import count
from pathlib import Path
from webcrawl.store import database, schema

done, compress = count(), schema.compressed
schema.compressed = lambda body: compress(body) if next(done) < 400 else os.kill(os.getpid(), signal.SIGKILL)
database.Store(Path(sys.argv[1]))
"""


def sql(folder, query):
    with closing(sqlite3.connect(folder / "crawl.sqlite")) as db, db:
        return db.execute(query).fetchall()


@given(st.binary(max_size=50), st.integers(0, 40))
@example(compressed(TEXT), 1)  # a site's own zstd file
def test_every_body_comes_back_and_none_grows(piece, times):
    body = piece * times
    assert len(compressed(body)) <= len(body)
    assert original(compressed(body), len(body)) == body


@pytest.fixture
def mirrored(run, serve):
    site = serve(
        {"/": TEXT.decode(), "/noise.png": Answer(NOISE, "image/png"), "/large.png": Answer(LARGE, "image/png")}
    )
    return site, run.crawl("mirror", site.url).out


def test_the_manual_s_function_reads_every_kind_of_body(mirrored):
    site, out = mirrored
    code = re.search(r"```python\n(.*?)```", (TESTS.parent / "docs/store.md").read_text(), re.S)[1]
    exec(code.replace("from backports", "from compression") if sys.version_info >= (3, 14) else code, names := {})
    bodies = [names["body_of"](out, f"{site.url.rstrip('/')}/{path}") for path in ("", "noise.png", "large.png")]
    assert bodies == [TEXT, NOISE, LARGE]
    assert sql(out, f"SELECT length(data) < size / 10 FROM bodies WHERE size = {len(TEXT)}") == [(1,)]


def test_a_damaged_frame_is_named_and_then_fetched_again(run, mirrored):
    site, out = mirrored
    sql(out, "UPDATE bodies SET data = substr(data, 1, 30) WHERE length(data) < size")
    refused = run("export", out, "warc", "-o", "a.warc")
    assert (refused.code, "is damaged. Running the crawl again" in refused.stderr) == (1, True)
    run.crawl("mirror", site.url)
    assert run("export", out, "warc", "-o", "a.warc").code == 0
    assert TEXT in (run.folder / "a.warc").read_bytes()


def test_format_1_is_compressed_whole_though_the_first_try_is_killed(tmp_path):
    file = tmp_path / "crawl.sqlite"
    file.write_bytes(gzip.decompress((TESTS / "store/store_v1.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as db, db:  # more than SQLite's cache holds, so that the file is half changed
        bodies = (b"%d" % n + TEXT for n in range(500))
        db.executemany("INSERT INTO bodies VALUES (hex(randomblob(32)), length(?1), ?1)", zip(bodies))
    before, size = dict(sql(tmp_path, "SELECT digest, data FROM bodies")), file.stat().st_size

    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_UPGRADING, tmp_path]).returncode == -signal.SIGKILL
    assert sql(tmp_path, "PRAGMA user_version") == [(1,)]
    assert dict(sql(tmp_path, "SELECT digest, data FROM bodies")) == before
    with Store(tmp_path) as store:
        assert {digest: store.bodies.read(digest) for digest in before} == before
    assert file.stat().st_size < size / 10
