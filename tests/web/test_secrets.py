import base64
import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.web import secrets
from webcrawl.web.harmless_headers import is_harmless_in_request, is_harmless_in_response
from webcrawl.web.known_secrets import MOST_NAMES, KnownSecrets, Secrecy

KEY = "8f3a91d2e7c04b65"


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("password", "tea", True),
        ("accessToken", "tea", True),
        ("partner", KEY, True),
        ("partner", "sk_live_xKpQzRtWmNvBcLdF", True),
        ("key", "k-12345", True),
        ("sort_key", "published", False),
        ("author", "Ann Smith 1984", False),
        ("since", "2024-01-01T10:00:00Z", False),
        ("model", "iphone15-pro", False),
        ("isbn", "9780141439587", False),
    ],
)
def test_a_value_is_harmless_if_both_its_name_and_its_shape_are(name, value, is_secret):
    assert secrets.may_be_secret(name, value) is is_secret


def test_urls_lose_their_keys_and_keep_the_rest():
    text = f"see https://ann:tea@a.example/?page=2&amp;api_key=hush&key=name&sig={KEY}: gone, ann@a.example"
    expected = "see https://a.example/?page=2&amp;api_key=WITHHELD&key=name&sig=WITHHELD: gone, ann@a.example"
    assert secrets.mask_urls(text) == expected


def test_an_unknown_header_stays_only_in_a_response_and_with_a_plain_value():
    assert list(map(is_harmless_in_request, ["Accept", "Sec-Fetch-Mode", "X-Partner", "Cookie"])) == [1, 1, 0, 0]
    sent = {"ETag": KEY, "X-Total": "42", "X-Next-Cursor": KEY, "X-Ticket": KEY, "Set-Cookie": "a=b", "X-Session": "a"}
    assert [name for name in sent if is_harmless_in_response(name, sent[name])] == ["ETag", "X-Total", "X-Next-Cursor"]


@given(st.text("abc123 /+=&\"'é", min_size=8).filter(lambda text: len(set(text)) > 3), st.text("xyz", max_size=5))
def test_a_password_is_found_however_it_is_encoded(password, before):
    known = KnownSecrets()
    known.add_password(password)
    whole = f"{before}{password}!"
    in_base64 = [base64.b64encode(whole.encode()).decode(), base64.urlsafe_b64encode(whole.encode()).decode()]
    for written in [
        whole,
        quote(whole),
        urlencode({"q": whole}),
        json.dumps(whole),
        *in_base64,
        quote(in_base64[0], ""),
    ]:
        assert known.is_in(written.encode())
        assert not known.is_in(known.hide(written.encode()))


def test_short_and_innocent_values_are_left_in_a_page():
    known = KnownSecrets()
    known.add_password("postgres")
    known.add_given_header("Accept-Language", "en-GB,en;q=0.9")
    known.add_given_header("X-Project", f"p{KEY}")
    known.see_cookies("a.example", f"lang=en; zone=Europe/London; session_theme=high-contrast-dark; back=/p/{KEY}")
    page = f"<html lang=en>postgres en-GB,en;q=0.9 p{KEY} Europe/London high-contrast-dark /p/{KEY}".encode()
    assert known.hide(page, Secrecy.COOKIE) == page


def test_a_credential_leaves_a_page_and_its_links_still_work():
    known = KnownSecrets()
    known.add_given_header("Authorization", f"Bearer {KEY}")
    page = f'Your key is {KEY}. <a href="/next?a=1&amp;key={KEY}">'.encode()
    assert known.hide_outside_urls(page, Secrecy.CREDENTIAL) == page.replace(KEY.encode(), b"WITHHELD", 1)


@pytest.mark.parametrize(
    ("name", "asked", "stays_secret"), [("viewed", "/", False), ("viewed", f"/?id={KEY}", True), ("sid", "/", True)]
)
def test_a_cookie_that_the_site_shows_is_data(name, asked, stays_secret):
    known = KnownSecrets()
    known.see_cookies("a.example", f"{name}={KEY}")
    known.see_body("a.example", f"<p>{KEY}".encode(), asked.encode())
    known.see_cookies("a.example", f"{name}={KEY}")
    assert known.is_in(KEY.encode()) is stays_secret


def test_a_cookie_in_use_outlasts_any_number_of_others():
    known = KnownSecrets()
    for number in range(2 * MOST_NAMES):
        known.see_cookies("a.example", f"sid={KEY}")
        known.see_cookies(f"{number}.example", f"sid=a1b2c3d4e5-{number:04}")
    assert (known.is_in(KEY.encode()), known.is_in(b"a1b2c3d4e5-0000")) == (True, False)


def test_only_a_parameter_that_all_starts_share_is_a_key():
    known = KnownSecrets()
    known.add_start_urls([f"https://a.example/?k={KEY}&id={each}&lang=english" for each in ("a1b2c3d4", "e5f6a7b8")])
    assert known.shown(f"{KEY} a1b2c3d4 english") == "WITHHELD a1b2c3d4 english"


def test_a_cookie_in_a_given_header_is_data_too_if_the_site_shows_it():
    known = KnownSecrets()
    known.add_given_header("Cookie", f"shop={KEY}; sid=a1b2c3d4e5f6")
    known.see_body("a.example", page := f"{KEY} a1b2c3d4e5f6".encode(), b"/")
    assert known.hide(page) == f"{KEY} WITHHELD".encode()


def test_a_given_word_that_is_part_of_the_start_address_is_no_secret():
    known = KnownSecrets()
    for name, value in {"X-Env": "staging", "X-Word": "swordfish", "X-Bot": KEY}.items():
        known.add_given_header(name, value)
    known.add_start_urls([f"https://staging.a.example/{KEY}/"])
    assert known.shown(f"staging.a.example swordfish {KEY}") == "staging.a.example WITHHELD WITHHELD"


@pytest.mark.parametrize(
    "body",
    [
        "user=ann&ctl00%24txtPassword={}&page=2",
        '{{"user": "ann", "login": {{"pwd": "\\"{}"}}, "page": 2}}',
        '--b\r\nContent-Disposition: form-data; name="pass"\r\n\r\n{}\r\n--b\r\nann page 2',
        "<user>ann</user><wsse:Password Type='text'>{}</wsse:Password><page>2</page>",
        "user=ann&p=tea-for-two&pin={}&passenger=2",
    ],
)
def test_a_body_is_hashed_without_its_password_and_with_the_rest(body):
    (known := KnownSecrets()).add_password("tea-for-two")
    masked = known.without_passwords(body.format("milk").encode())
    assert (b"milk" in masked, b"tea" in masked, b"ann" in masked, b"2" in masked[-12:]) == (False, False, True, True)
