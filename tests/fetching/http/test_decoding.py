import gzip
import random
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import ResponseDataLossError

from webcrawl.fetching.http.decoding import Decoder, is_archive, zstd

PACKERS = [
    (b"gzip", gzip.compress),
    (b"x-gzip", gzip.compress),
    (b"deflate", zlib.compress),
    (b"deflate", lambda body: zlib.compress(body, wbits=-15)),
    (b"br", lambda body: brotli.compress(body, quality=4)),
    (b"zstd", zstd.compress),
]
BODIES = st.builds(
    lambda seed, size: b"start" + random.Random(seed).randbytes(size), st.integers(), st.integers(0, 9000)
)


def decoded(encodings, packed, step=2**16, **how):
    decoder = Decoder(encodings, **how)
    arriving = [*(packed[at : at + step] for at in range(0, len(packed), step)), b""]
    return [piece for data in arriving for piece in decoder.feed(data)]


@given(st.lists(st.sampled_from(PACKERS), min_size=1, max_size=3), BODIES, st.integers(1, 500), st.integers(0))
def test_any_list_of_encodings_is_undone_in_any_pieces_and_a_cut_is_noticed(layers, body, step, cut):
    packed, encodings = body, [b"none", *(name for name, _ in layers)]
    for _, pack in layers:
        packed = pack(packed)
    assert b"".join(decoded(encodings, packed, step)) == body
    with pytest.raises(ResponseDataLossError):
        decoded(encodings, packed[: 4 + cut % (len(packed) - 4)], step)


@given(st.sampled_from([PACKERS[0], PACKERS[-1]]), st.lists(BODIES, max_size=3), st.integers(1, 500))
def test_streams_that_follow_each_other_are_one_body(packer, bodies, step):
    assert b"".join(decoded([packer[0]], b"".join(map(packer[1], bodies)), step)) == b"".join(bodies)


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_a_bomb_is_decoded_in_small_pieces(encoding, pack):
    sizes = [len(piece) for piece in decoded([encoding], pack(bytes(2**24)))]
    assert (sum(sizes), max(sizes) <= 2**21) == (2**24, True)


@pytest.mark.parametrize("label", [b"gzip", b"zstd", b"none", b"utf-8"])
def test_a_plain_body_stays_whatever_its_label(label):
    assert b"".join(decoded([label], b"<p>plain")) == b"<p>plain"


@given(BODIES, st.integers(1, 500))
def test_an_archive_arrives_as_it_was_published(body, step):
    archive = gzip.compress(body)
    for labels, sent in [
        (b"gzip", archive),
        (b"gzip", gzip.compress(archive)),
        (b"gzip gzip", gzip.compress(archive)),
        (b"deflate", zlib.compress(archive)),
        (b"x-gzip zstd", zstd.compress(archive)),
    ]:
        assert b"".join(decoded(labels.split(), sent, step, is_archive=True)) == archive


def test_a_page_in_place_of_an_archive_is_decoded():
    page = b"<!DOCTYPE html><p>Sign in"
    assert b"".join(decoded([b"gzip"], gzip.compress(page), is_archive=True)) == page


def test_an_archive_is_known_by_its_name_or_its_type():
    assert is_archive("/a.TAR.GZ", "text/plain", "")
    assert is_archive("/get", "application/x-gzip", "")
    assert is_archive("/get", "application/octet-stream", 'attachment; filename="a.tgz"')
    assert not is_archive("/changes.html.gz", "text/html", "")
    assert not is_archive("/a.tar", "application/x-tar", "")
