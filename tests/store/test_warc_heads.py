"""A WARC stays valid whatever a stored head holds."""

from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from webcrawl.exports.warc import write_warc
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store

odd_text = st.text(st.sampled_from('a :;="\t\r\n\0\x85\xa0\xe9\xc3\xff'), max_size=8)


@settings(max_examples=60)
@given(st.lists(st.tuples(odd_text | st.just("X-Odd"), odd_text), max_size=4))
def test_any_header_gives_records_that_verify(tmp_path_factory, headers):
    folder = tmp_path_factory.mktemp("warc")
    lines = ["HTTP/1.1 200 OK", *(f"{name}: {value}" for name, value in headers), "Location: /caf\xe9"]
    with Store.claim(folder, "mirror") as store:
        store.bodies.put(digest_of(b"hello"), b"hello")
        store.db.execute("INSERT INTO urls (id, url) VALUES (1, 'http://a.test/')")
        store.db.execute(
            """INSERT INTO pages (url_id, fetched, recipe, size, digest, request_head, response_head)
               VALUES (1, 0, '', 5, ?, 'GET / HTTP/1.1', ?)""",
            (digest_of(b"hello"), "\r\n".join(lines)),
        )
        write_warc(store, folder / "a.warc")
    with (folder / "a.warc").open("rb") as file:
        bodies = {each.rec_type: each.content_stream().read() for each in ArchiveIterator(file, check_digests="raise")}
    assert bodies["response"] == b"hello"
    assert b"\r\nLocation: /caf\xe9\r\n" in (folder / "a.warc").read_bytes()
