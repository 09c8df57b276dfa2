import hashlib
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from tests.support.sites import Answer, linking
from webcrawl.web.digest import challenge_in


@pytest.mark.parametrize(
    ("algorithm", "proof"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_the_example_of_rfc_7616(algorithm, proof):
    offered = f'realm="http-auth@example.org", qop="auth, auth-int", algorithm={algorithm}'
    nonce, cnonce = "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    others = ['Basic realm="Digest, nonce=1"', "Digest nonce=1, algorithm=unheard-of"]
    challenge = challenge_in([*others, f'Digest {offered}, nonce="{nonce}", Basic realm=x'])
    assert f'response="{proof}"' in challenge.answer(
        ("Mufasa", "Circle of Life"), "GET", "/dir/index.html", b"", cnonce
    )


def test_a_password_in_the_address_answers_a_challenge(serve, run):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guarded(asked):
        scheme, _, fields = asked.headers.get("Authorization", "").partition(" ")
        if scheme == "Digest":
            got = parse_keqv_list(parse_http_list(fields))
            if got["response"] == md5(md5("ann:r:pw"), "n", got["nc"], got["cnonce"], "auth", md5("GET", asked.target)):
                return linking("/a?b=1")
        return Answer(status=401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})

    site = serve({"*": guarded})
    assert run.crawl("follow", site.url.replace("://", "://ann:pw@")).column("status") == [200, 200]
    assert site.targets == ["/", "/", "/a?b=1"]
    assert run.crawl("follow", site.url.replace("://", "://ann:no@"), out="other").column("status") == [401]
    assert len(site.targets) == 5
