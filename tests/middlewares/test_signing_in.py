import itertools

import pytest

from tests.support.sites import Answer, html, image, linking, moved

PASSWORD = "c0rrect-horse"
FORM = """<form method=post action=/join><input name=mail>
<input type=password name=a><input type=password name=b></form>
<form method=post action={}><input type=hidden name=token value=t1>
<input name=who><input type=PASSWORD name=pw></form>"""


class Club:
    """Pages for members. A session is good for `visits` pages."""

    def __init__(self, visits=100, sign_ins=100, action="/login"):
        self.left, self.visits, self.sign_ins, self.serial = {}, visits, sign_ins, itertools.count()
        self.action = action

    def __call__(self, asked):
        if asked.target.startswith("/login"):
            if (
                asked.fields == {"token": "t1", "who": "ann", "pw": PASSWORD}
                and (n := next(self.serial)) < self.sign_ins
            ):
                self.left[f"key=session-{n}"] = self.visits
                return moved("/welcome", **{"Set-Cookie": f"key=session-{n}"})
            return html(FORM.format(self.action))
        if asked.target == "/welcome":
            return html()
        if not self.left.get(asked.headers["Cookie"]):
            return moved(f"/login?next={asked.target}")
        self.left[asked.headers["Cookie"]] -= 1
        return linking("/1", "/2", "/3", "/4")


def sign_in(run, site, password=PASSWORD, **options):
    run.env["WEBCRAWL_PASSWORD"] = password
    return run.crawl("mirror", site.url, login=f"{site.url}/login", username="ann", concurrency=1, **options)


def everything_kept(result):
    return b"".join(file.read_bytes() for file in result.out.rglob("*") if file.is_file()) + repr(result).encode()


def test_an_expired_session_is_renewed_and_no_secret_is_kept(serve, run):
    result = sign_in(run, serve({"*": Club(visits=3)}))
    assert (result.code, result.column("outcome")) == (0, ["fetched"] * 5)
    assert PASSWORD.encode() not in everything_kept(result)
    assert b"session-" not in everything_kept(result)


def test_a_wrong_password_is_tried_once(serve, run):
    site = serve({"*": Club()})
    result = sign_in(run, site, "wrong")
    assert (result.code, [asked.method for asked in site.log]) == (1, ["GET", "GET", "POST"])  # robots.txt first
    assert "cannot sign in" in result.stderr


def test_a_lost_sign_in_is_reported_and_resumes(serve, run):
    club = Club(visits=2, sign_ins=1)
    site = serve({"*": club})
    lost = sign_in(run, site)
    assert (lost.code, len(lost.files())) == (1, 2)
    club.sign_ins = 100
    assert len(sign_in(run, site).files()) == 5


def test_a_page_for_others_and_a_sign_in_box_on_every_page_lose_no_session(serve, run):
    club = Club()
    page = "<p>A page for members, with words of its own." + FORM.format("/login") + linking("/admin")
    site = serve({"/login": club, "/admin": moved("/login"), "/welcome": page, "/": page})
    result = sign_in(run, site)
    assert (result.code, result.column("outcome")) == (4, ["fetched", "failed"])


def test_the_password_goes_to_no_other_host(serve, run):
    other = serve({"*": html()}, host="127.0.0.2")
    result = sign_in(run, serve({"*": Club(action=f"{other.url}/take")}))
    assert (result.code, other.log) == (1, [])


def test_basic_credentials_stay_with_their_site(serve, run):
    other = serve({"*": image(1)}, host="127.0.0.2")
    routes = {"/secret/page": html(f"<img src={other.url}/a><img src=/hop>"), "/hop": moved(f"{other.url}/b")}
    challenge = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
    site = serve({"*": lambda asked: routes[asked.target] if asked.headers["Authorization"] else challenge})
    result = run(
        *run.words("mirror", site.url.replace("://", f"://ann:{PASSWORD}@") + "/secret/page", warc="yes"), "-L", "DEBUG"
    )
    assert (result.code, sorted(other.targets)) == (0, ["/a", "/b"])
    assert {(asked.headers["Authorization"], asked.headers["Referer"]) for asked in other.log[1:]} == {
        (None, f"{site.url}/")
    }
    assert PASSWORD.encode() not in everything_kept(result)
    assert site.log[-1].headers["Authorization"].split()[1].encode() not in everything_kept(result)


def test_expired_cookies_cost_no_file(serve, run, tmp_path):
    club = Club()
    club.left["key=given"] = 100
    site = serve({"*": club})
    (tmp_path / "jar.txt").write_text("\ufeff127.0.0.1  FALSE  /  FALSE  0  key  given\r\n", encoding="utf-8")
    before = run.crawl("mirror", site.url, cookies="jar.txt").files()
    club.left.clear()
    result = run.crawl("mirror", site.url, cookies="jar.txt", prune="yes")
    assert (result.code, len(before), result.files()) == (1, 5, before)
    assert "sign-in was lost" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"), [('[{"name": "k"}]', "Netscape"), ("h\tFALSE\t/\tFALSE\t1\tk\tv", "expired")]
)
def test_a_useless_cookies_file_is_refused(run, tmp_path, content, cause):
    (tmp_path / "jar.txt").write_text(content)
    result = run.crawl("follow", "http://127.0.0.1:9/", cookies="jar.txt")
    assert (result.code, cause in result.stderr, result.out.exists()) == (2, True, False)
