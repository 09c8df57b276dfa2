"""A key that a URL or a large body holds stays out of what is passed on, and a password leaves no hash behind."""

import hashlib
import os
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.crawl.test_secrets import KEY, places_holding
from tests.support.sites import Answer, html, linking

STORE_ALONE = ["crawl.sqlite", "stored bodies"]


def responses(warc):
    with warc.open("rb") as file:
        records = (each for each in ArchiveIterator(file, check_digests="raise") if each.rec_type == "response")
        return [(each.rec_headers["WARC-Target-URI"], each.content_stream().read()) for each in records]


def test_a_large_text_is_masked_and_a_large_binary_is_not(serve, run):
    filler = "x" * (2**20 - 5)  # the first key lies across the end of a piece
    text = f"{filler}{KEY}{filler} {KEY}"
    site = serve({"/": linking("/log.txt"), "/log.txt": Answer(text, "text/plain")})
    result = run.crawl("mirror", site.url, header=f"X-Key: {KEY}", warc="yes")
    masked = text.replace(KEY, "WITHHELD").encode()
    assert (result.code, masked in result.files().values(), places_holding(KEY, result)) == (0, True, [])
    assert (result.out / "bodies" / hashlib.sha256(masked).hexdigest()).read_bytes() == masked
    site.routes["/log.txt"] = Answer(text, "application/zip")
    assert text.encode() in run.crawl("mirror", site.url, out="binary", header=f"X-Key: {KEY}").files().values()


@pytest.mark.parametrize(
    ("start", "name", "options"), [(f"/?api_key={KEY}", "api_key", {}), ("/", "p", {"header": f"X-Key: {KEY}"})]
)
def test_only_the_store_has_a_key_in_a_url_and_links_still_lead_to_their_pages(serve, run, start, name, options):
    front = linking(f"/a?{name}={KEY}", f"/old?{name}={KEY}", f"http://other.test/?{name}={KEY}")
    moved = Answer(status=301, headers={"Location": f"/a?{name}={KEY}"})
    site = serve({"/": front, "/a": html("Apples"), "/old": moved})
    result = run.crawl("mirror", site.url + start, warc="yes", assets="scope", **options)
    assert (result.code, places_holding(KEY, result)) == (0, STORE_ALONE)
    assert [file for file in result.out.rglob("*") if KEY in file.name] == []
    assert os.name == "nt" or not (result.out / "crawl.sqlite").stat().st_mode & 0o077
    archived = dict(first := responses(result.out / "crawl.warc.gz"))
    link = re.search(r'href="?([^">]+)', archived[site.url + start.replace(KEY, "WITHHELD")].decode())[1]
    assert b"Apples" in archived[site.url + link]

    for what, file in (("graph", "graph.json"), ("warc", "a.warc"), ("wacz", "a.wacz")):
        assert run("export", result.out, what, "-o", file).code == 0
        assert (b"WITHHELD" in (written := (run.folder / file).read_bytes()), KEY.encode() in written) == (True, False)
    assert run.crawl("mirror", site.url + start, warc="yes", assets="scope", **options).code == 0
    assert responses(result.out / "crawl.warc.gz") == first


def test_an_id_a_word_and_the_tokens_that_a_site_makes_stay_in_the_archive(serve, run):
    front = html(f"ethereum <a href='/a?token={KEY}'>a</a> <a href='/a?token=ethereum2'>b</a> 7c04b65e8f3a91d2")
    site = serve({"/": front, "/a": html("Apples")})
    result = run.crawl("mirror", f"{site.url}/?id=7c04b65e8f3a91d2&token=ethereum", warc="yes")
    archived = dict(responses(result.out / "crawl.warc.gz"))
    assert b"WITHHELD" not in archived[f"{site.url}/?id=7c04b65e8f3a91d2&token=WITHHELD"]
    assert {f"{site.url}/a?token={KEY}", f"{site.url}/a?token=ethereum2"} < archived.keys()


SIGNING_IN = """
    import pathlib, scrapy
    from scrapy.http import JsonRequest

    class Mine(scrapy.Spider):
        name = "mine"

        def parse(self, response):
            for word in pathlib.Path("words").read_text().split():
                url = response.urljoin("/login")
                yield scrapy.FormRequest(url, formdata={"user": "ann", "user[password]": word}, callback=self.done)
                yield JsonRequest(url, data={"user": "ann", "pwd": word}, callback=self.done)

        def done(self, response):
            yield {"status": response.status}
"""


def test_what_is_stored_of_a_sign_in_does_not_depend_on_the_password(serve, project):
    project.add(SIGNING_IN)
    site, variants = serve({"*": html()}), []
    for out, words in (("one", "tea milk"), ("two", "coffee sugar")):
        (project.folder / "words").write_text(words)
        assert project.crawl(site.url, out=out).code == 0
        (store,) = project.run.folder.rglob(f"{out}/crawl.sqlite")
        with closing(sqlite3.connect(store)) as db:
            variants.append({variant for (variant,) in db.execute("SELECT variant FROM urls WHERE variant != ''")})
    assert (variants[0], len(variants[0]), site.targets.count("/login")) == (variants[1], 1 + 4, 8)


TALKATIVE = """
    import scrapy

    class Mine(scrapy.Spider):
        name = "mine"

        def __init__(self, **arguments):
            super().__init__(**arguments)
            self.logger.warning("made with %s", self.api_key)
            self.logger.warning("a mistake %d", self.api_key)
            if arguments.get("fails"):
                raise ValueError(f"refused {self.api_key}")

        def parse(self, response):
            pass
"""


def test_the_log_is_filtered_before_the_spider_opens(serve, project):
    project.add(TALKATIVE, FTP_PASSWORD="tea-for-two", LOG_LEVEL="INFO")
    result = project.crawl(serve({"/": html()}).url, api_key=KEY)
    assert ("made with WITHHELD" in result.stderr, "'FTP_PASSWORD': 'WITHHELD'" in result.stderr) == (True, True)
    assert (result.code, KEY in result.stderr, "tea-for-two" in result.stderr) == (0, False, False)


def test_a_job_that_fails_at_its_start_leaves_no_key_in_the_batchs_files(serve, project):
    project.add(TALKATIVE)
    start = serve({"/": html()}).url
    (project.folder / "jobs.toml").write_text(f'[jobs.a]\nspider="mine"\nstart="{start}"\napi_key="{KEY}"\nfails="1"')
    result = project.run("batch", "jobs.toml", "--out", "all", cwd=project.folder)
    written = {file.name: file.read_bytes() for file in (project.folder / "all").rglob("*") if file.is_file()}
    assert b"refused WITHHELD" in written["batch.csv"], result.stderr
    assert ([name for name, data in written.items() if KEY.encode() in data], KEY in result.stderr) == ([], False)


def test_a_wacz_that_holds_more_than_ours_would_is_left_alone(serve, run):
    out, package = run.crawl("mirror", serve({"/": html()}).url).out, run.folder / "a.wacz"
    assert run("export", out, "wacz", "-o", package).code == 0
    with zipfile.ZipFile(package, "a") as wacz:
        wacz.writestr("archive/second.warc", "another program's")
    before, result = package.read_bytes(), run("export", out, "wacz", "-o", package)
    assert (result.code, "second.warc" in result.stderr, package.read_bytes()) == (1, True, before)


def test_a_users_own_folder_named_unfinished_is_not_tidied(serve, run):
    (notes := run.folder / "out/.unfinished/notes.json").parent.mkdir(parents=True)
    notes.write_text("{}")
    assert (run.crawl("mirror", serve({"/": html()}).url).code, notes.exists()) == (1, True)


def test_comparing_with_the_site_neither_quotes_nor_pictures_a_key(serve, run, chromium):
    site = serve({"/": html("<h1>Open</h1>")})
    copy = run.crawl("mirror", site.url, header=f"X-Key: {KEY}")
    site.routes["/"] = html(f"<h1>Your key is {KEY}</h1>")
    result = run("verify", "out", "--live", "--header", f"X-Key: {KEY}")
    assert (result.code, "verify.csv" in places_holding("Your key is WITHHELD", copy)) == (3, True)
    assert (places_holding(KEY, result), places_holding("data:image/jpeg", copy)) == ([], [])


def test_a_copy_without_its_keys_is_served_and_works(serve, run, chromium):
    picture = Answer("<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>", "image/svg+xml")
    site = serve({"/": html(f"<img src='/a.svg?api_key={KEY}'><a href='/?api_key={KEY}'>a</a>"), "/a.svg": picture})
    copy = run.crawl("mirror", f"{site.url}/?api_key={KEY}")
    assert (run("verify", "out").code, places_holding(KEY, copy)) == (0, STORE_ALONE)
