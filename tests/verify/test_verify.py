import pytest

from tests.support.sites import Answer, html, image, text
from webcrawl.verify.differences import text_difference
from webcrawl.verify.findings import sample

pytestmark = pytest.mark.usefixtures("chromium")


def found(result, site):
    rows = result.table("verify.csv")
    return sorted((row["kind"], row["detail"].split()[0].removeprefix(site.url)) for row in rows)


def test_deleted_files_are_found_and_what_the_site_lacks_too_is_not(serve, run):
    other = serve({"*": image(1)}, host="127.0.0.2")
    body = f"<img loading=lazy style='margin-top: 9999px' src=/a.png><img src=/never.png><img src={other.url}/b>"
    routes = {"/": html(f"{body}<script>onclick = () => import('/lazy.js')</script>", "<link rel=stylesheet href=/s>")}
    routes |= {"/a.png": image(1), "/s": Answer("a {}", "text/css"), "/lazy.js": Answer("1", "text/javascript")}
    site = serve(routes)
    copy = run.crawl("mirror", site.url, assets="scope")
    site.log.clear()
    assert (run("verify", "out").code, found(copy, site)) == (0, [])
    for name in ("/a.png", "/s", "/lazy.js"):
        (copy.out / copy.item(name)["path"]).unlink()
    assert run("verify", "out").code == 3
    missing = [("missing", name) for name in ("/a.png", "/lazy.js", "/s")]
    assert found(copy, site) == [("broken-picture", "/a.png"), *missing]
    assert "has been deleted" in (copy.out / "report.html").read_text("utf-8")
    assert (site.log, other.log) == ([], [])


def test_a_repair_follows_a_chain_keeps_the_rules_and_outlasts_an_update(serve, run):
    code = """const at = (...parts) => "/" + parts.join("/");
        fetch(at("private", 1));
        fetch(at("q"), {method: "POST", body: "which"}).then(answer => answer.text())
            .then(name => document.body.append(Object.assign(new Image(), {src: at("art", name)})))"""
    routes = {
        "/": html(f"Words<script>{code}</script>"),
        "/art/six": image(6),
        "/art/seven": image(7),
        "/q": text("six"),
    }
    site = serve(routes | {"/robots.txt": text("User-agent: *\nDisallow: /private")})
    copy = run.crawl("mirror", site.url)
    site.log.clear()
    assert run("verify", "out", "--repair").code == 3
    assert (found(copy, site), site.targets) == ([("missing", "/private/1")], ["/q", "/art/six"])
    site.routes["/"] += "changed"
    assert run.crawl("mirror", site.url, prune="yes").item("/art/six")["outcome"] == "fetched"


def test_live_shows_what_differs_and_excuses_the_errors_of_the_site(serve, run):
    site = serve({"/": html("<h1>Open</h1><script>nothing()</script>")})
    copy = run.crawl("mirror", site.url, verify="yes")
    assert (copy.code, found(copy, site)) == (3, [("script-error", "ReferenceError:")])
    assert (run("verify", "out", "--live").code, found(copy, site)) == (0, [])
    site.routes["/"] = html("<h1 style='background: red'>Shut</h1><script>nothing()</script>")
    assert run("verify", "out", "--live").code == 3
    assert [kind for kind, _ in found(copy, site)] == ["looks-different", "text-differs"]
    assert (copy.out / "report.html").read_text("utf-8").count('<img src="data:image/jpeg') == 2


def test_bad_usage_names_its_cause(run):
    for words, code, cause in ((["nowhere"], 1, "holds no crawl"), (["out", "--pages", "0"], 2, "--pages 0")):
        result = run("verify", *words)
        assert (result.code, cause in result.stderr) == (code, True)


def test_a_sample_is_spread_over_the_site():
    assert (sample(list("abcdef"), 3), sample(["a"], 3)) == (["a", "c", "e"], ["a"])


def test_the_order_of_words_is_no_difference():
    assert (text_difference("a b", "b\na")[0], text_difference("a b", "a c")[0]) == (0, 0.5)
