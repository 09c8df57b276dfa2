"""Untidy answers, and what a spider's own request gets from the handler."""

import gzip
import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request, signals
from scrapy.exceptions import (
    DownloadCancelledError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
    StopDownload,
)
from scrapy.http import JsonResponse

from tests.support.wire import Downloads, Last, Reset, Wire, answer
from webcrawl.fetching.failures import reason_of
from webcrawl.fetching.state import META_KEY, Fetch, Keep
from webcrawl.web.heads import HeadParser
from webcrawl.web.reasons import Cause

BODY = b"<h1>hello</h1>"
CHUNKS = b"e\r\n" + BODY + b"\r\n0\r\n\r\n"
OK = b"HTTP/1.1 200 OK\r\n"
UNTIDY = {
    "bare line feeds": answer(BODY).replace(b"\r\n", b"\n"),
    "space before the colon": answer(BODY).replace(b"Length:", b"Length :"),
    "no colon": answer(BODY, "made by hand"),
    "no name": answer(BODY, ": x"),
    "space in a name": answer(BODY, "Made By: hand"),
    "nul": answer(BODY, "X: a\0b"),
    "length twice": answer(BODY, "content-length: 14"),
    "length as a list": answer(BODY).replace(b": 14", b": 14, 14"),
    "length in words": Last(answer(BODY).replace(b": 14", b": some")),
    "length and chunks": answer(CHUNKS, "Transfer-Encoding: chunked"),
    "chunks with bare line feeds": OK + b"Transfer-Encoding: Chunked\r\n\r\n" + CHUNKS.replace(b"\r", b""),
    "identity": answer(BODY, "Transfer-Encoding: identity"),
    "900 headers": answer(BODY, *["X: y"] * 900),
    "a long header": answer(BODY, "X: " + "y" * 100_000),
    "bytes after the body": answer(BODY) + b"\n0\r\n\r\n",
    "bytes before the head": b"\r\n0" + answer(BODY),
    "a second answer": answer(BODY) + answer(b"another"),
    "interim answers": b"HTTP/1.0 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: <a>\r\n\r\n" + answer(BODY),
    "odd status line": answer(BODY).replace(b"HTTP/1.1 200 OK", b"http/1.2  200"),
}


@pytest.fixture(scope="module")
def wire():
    with Wire() as server:
        yield server


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    with Downloads(tmp_path_factory.mktemp("scratch")) as downloads:
        yield downloads


@pytest.mark.parametrize("fault", UNTIDY)
def test_an_untidy_answer_is_read_and_spoils_no_later_one(wire, download, fault):
    wire.reply = UNTIDY[fault]
    assert download(wire.url).body == BODY
    wire.reply = answer(b"next")
    assert download(wire.url).body == b"next"


@pytest.mark.parametrize(
    "reply", [answer(BODY, "Content-Length: 3"), b"SSH-2.0-OpenSSH\r\n", OK + b"X: y\r\n" * 99_000], ids=range(3)
)
def test_what_cannot_be_read_safely_is_refused(wire, download, reply):
    wire.reply = reply
    with pytest.raises(DownloadFailedError, match="not valid HTTP") as raised:
        download(wire.url)
    assert raised.value.__context__ is None


NAMES = st.from_regex(r"[xX]-[a-cA-C]{1,2}", fullmatch=True)
VALUES = st.binary().map(lambda value: value.translate(None, b"\0\r\n").strip())
GAPS = st.sampled_from([b"", b" ", b"\t "])
NOISE = st.sampled_from([b"", b"no colon\n", b"two words: x\r\n"])


@given(st.lists(st.tuples(NOISE, NAMES, GAPS, GAPS, VALUES, st.sampled_from([b"\n", b"\r\n"]))), st.binary())
def test_every_header_arrives_however_it_is_written(wire, download, lines, body):
    head, expected = OK, {b"Content-Length": [b"%d" % len(body)]}
    for noise, name, before, after, value, end in lines:
        head += noise + name.encode() + before + b":" + after + value + end
        expected.setdefault(name.encode().title(), []).append(value)
    wire.reply = head + b"content-length:%d\n\n" % len(body) + body
    response = download(wire.url)
    assert (dict(response.headers.items()), response.body) == (expected, body)


@given(st.sampled_from(sorted(UNTIDY.keys() - {"a long header"})), st.integers(1, 40))
def test_a_head_reads_the_same_in_any_pieces(fault, step):
    data, reader, head, at = UNTIDY[fault], HeadParser(), None, 0
    while not head and at < len(data):
        (head, body), at = reader.feed(data[at : at + step]), at + step
    assert (head, body + data[at:]) == HeadParser().feed(data)


@given(st.binary())
def test_no_value_can_start_another_line(noise):
    fields = HeadParser().feed(OK + b"X: y" + noise + b"\n\n")[0].fields
    assert not any(set(value) & set(b"\0\r\n") for values in fields.values() for value in values)


@pytest.mark.parametrize("body", [b"", b"caf\xc3\xa9\r\n"])
def test_headers_are_sent_as_given_and_none_is_added(download, body):
    with Wire(answer()) as wire:
        download(Request(wire.url + "a%2fb?", headers={"Cookie": b"a=\xe9", "X": ["é", "2"]}, body=body))
    lines = set(wire.heads[0].splitlines()[2:]) - {b"Content-Length: 7"}
    assert lines == {b"Cookie: a=\xe9", b"X: \xc3\xa9", b"X: 2"}


def test_a_response_says_how_it_came(wire, download):
    wire.reply = Last(answer(gzip.compress(b"[1]"), "Content-Type: application/json", "Content-Encoding: gzip"))
    before = download.crawler.stats.get_value("httpcompression/response_bytes", 0)
    response = download(wire.url, bindaddress=("127.0.0.1", 0))
    assert (type(response), response.json(), response.protocol) == (JsonResponse, [1], "HTTP/1.1")
    assert (response.ip_address, "Content-Encoding" in response.headers) == (ipaddress.ip_address("127.0.0.1"), False)
    assert download.crawler.stats.get_value("httpcompression/response_bytes") == before + 3


def test_without_compression_a_body_stays_as_it_came(wire, tmp_path):
    wire.reply = answer(packed := gzip.compress(BODY), "Content-Encoding: gzip")
    with Downloads(tmp_path, {"COMPRESSION_ENABLED": False}) as download:
        response = download(wire.url)
    assert (response.body, response.headers["Content-Encoding"]) == (packed, b"gzip")


def test_a_server_that_hangs_up_sees_one_request_for_each_try(tmp_path):
    with Wire(answer()) as wire, Downloads(tmp_path) as download:
        download(wire.url)
        wire.reply = Last()
        with pytest.raises(DownloadFailedError):
            download(wire.url)
    assert len(wire.heads) == 2


def test_a_retry_takes_a_new_connection(tmp_path):
    with Wire(answer()) as wire, Downloads(tmp_path) as download:
        for meta in ({}, {}, {"retry_times": 1}, {"retry_times": 2}):
            download(wire.url, **meta)
    assert [wire.clients.count(each) for each in wire.clients] == [2, 2, 1, 1]


def test_a_reset_is_not_the_end_of_a_body_with_no_length(tmp_path):
    with Wire(Reset(OK + b"\r\nhalf")) as wire, Downloads(tmp_path) as download:
        download.crawler.signals.connect(reset := lambda: wire.may_reset.set(), signals.bytes_received)  # noqa: F841
        with pytest.raises(ResponseDataLossError):
            download(wire.url)


def test_a_broken_chunk_is_a_damaged_body(tmp_path):
    with Wire(OK + b"Transfer-Encoding: chunked\r\n\r\n200000\r\n" + bytes(2**21) + b"junk") as wire:
        with Downloads(tmp_path) as download, pytest.raises(ResponseDataLossError):
            download(wire.url)
        assert len(wire.heads) == 1


def test_data_loss_can_be_accepted_but_not_for_the_store(wire, download):
    wire.reply = Last(answer(BODY)[:-5])
    response = download(wire.url, download_fail_on_dataloss=False)
    assert (response.body, response.flags) == (BODY[:-5], ["dataloss"])
    with pytest.raises(ResponseDataLossError):
        download(wire.url, download_fail_on_dataloss=False, **{META_KEY: Fetch(keep=Keep.ALL)})


def test_a_request_has_its_own_limits(wire, download, caplog):
    wire.reply = answer(BODY)
    with pytest.raises(DownloadCancelledError) as raised:
        download(wire.url, download_maxsize=13)
    assert reason_of(raised.value).cause is Cause.TOO_LARGE
    assert download(wire.url, download_maxsize=14, download_warnsize=5).body == BODY
    assert caplog.text.count("download warn size (5)") == 1
    wire.reply = answer(BODY)[:-1]
    with pytest.raises(DownloadTimeoutError):
        download(wire.url, download_timeout=0.05)


@pytest.mark.parametrize(("signal", "body"), [(signals.headers_received, b""), (signals.bytes_received, BODY[:-5])])
def test_a_signal_handler_can_stop_a_download(wire, tmp_path, signal, body):
    def stop(request):
        raise StopDownload(fail=request.meta["fail"])

    wire.reply = answer(BODY)[:-5]
    with Downloads(tmp_path) as download:
        download.crawler.signals.connect(stop, signal)
        response = download(wire.url, fail=False)
        with pytest.raises(StopDownload) as raised:
            download(wire.url, fail=True)
    assert (response.body, response.flags, raised.value.response.body) == (body, ["download_stopped"], body)


def test_a_setting_that_has_no_effect_is_named(tmp_path, caplog):
    with Downloads(tmp_path, {"TWISTED_DNS_RESOLVER": "scrapy.resolver.CachingHostnameResolver"}):
        assert caplog.text.count("TWISTED_DNS_RESOLVER has no effect") == 1
