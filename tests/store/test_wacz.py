import hashlib
import io
import json
import zipfile

from warcio.archiveiterator import ArchiveIterator

from tests.support.sites import Answer, html, image, text


def test_the_index_leads_to_all_that_a_rendered_page_fetched(serve, run, chromium):
    page = html("<img src=/a.png><script src=/a.js></script>", "<title>Home</title>")
    code = Answer("fetch('/q', {method: 'POST', body: new URLSearchParams({n: 1})})", "text/javascript")
    site = serve({"/": page, "/a.js": code, "/a.png": image(1), "/q": text("posted")})
    run.crawl("follow", site.url, render="always", warc="yes")
    assert run("export", "out", "wacz", "-o", "a.wacz").code == 0
    with zipfile.ZipFile(run.folder / "a.wacz") as wacz:
        parts = {name: wacz.read(name) for name in wacz.namelist()}
    for resource in json.loads(parts["datapackage.json"])["resources"]:
        assert resource["hash"] == f"sha256:{hashlib.sha256(parts[resource['path']]).hexdigest()}"
    assert [json.loads(line)["title"] for line in parts["pages/pages.jsonl"].splitlines()] == ["All Pages", "Home"]
    bodies = {}
    for key, _, entry in (line.split(" ", 2) for line in parts["indexes/index.cdx"].decode().splitlines()):
        record = next(ArchiveIterator(io.BytesIO(parts["archive/data.warc.gz"][int(json.loads(entry)["offset"]) :])))
        bodies[key.partition(")")[2]] = record.content_stream().read()
    posted = {"/q?__wb_method=post&n=1": b"posted"}
    assert bodies == {"/": page.encode(), "/a.js": code.body.encode(), "/a.png": image(1).body, **posted}
