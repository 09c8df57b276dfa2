import json

from tests.support.sites import Answer, html, linking, moved


def test_values_go_to_standard_output_in_the_order_of_the_list(serve, run):
    other = serve({"/": html("<b>far</b>")}, host="127.0.0.2")
    site = serve(
        {"/z": Answer(html("<b>one</b><b>two</b>"), pause=0.3), "/short": moved(other.url), "/a": html("<b>last</b>")}
    )
    result = run("scrape", *(site.url + path for path in ("/z", "/short", "/a")), "--css", "b")
    assert (result.code, result.stdout) == (0, "one\ntwo\nfar\nlast\n")


def test_a_fields_file_on_local_files(run, tmp_path):
    (tmp_path / "my pages").mkdir()
    for name in "ab":
        (tmp_path / "my pages" / f"{name}.html").write_bytes(f"<meta charset=latin1><h1>é{name}</h1>".encode("latin-1"))
    (tmp_path / "f.toml").write_bytes('[fields]\r\ntitle = { css = "h1" }\r\n'.encode("utf-8-sig"))
    for start in ("my pages", "my pages/*.html"):
        lines = run("scrape", start, "--fields", "f.toml").stdout.splitlines()
        assert [json.loads(line)["title"] for line in lines] == ["éa", "éb"]


def test_local_pages_cannot_lead_out_of_their_folder(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "secret.html").write_text("<h1>secret</h1>")
    (tmp_path / "in/link.html").symlink_to(tmp_path / "secret.html")
    (tmp_path / "in/a.html").write_text("<h1>a</h1>" + linking("../secret.html", "/link.html", "/b.html"))
    (tmp_path / "in/b.html").write_text("<h1>b</h1>")
    assert run.crawl("scrape", "in/a.html", css="h1", depth=2).column("value") == ["a", "b"]


def test_nothing_matched_is_said_with_a_hint(serve, run):
    result = run.crawl("scrape", serve({"/": html("<div id=app></div><script src=a.js></script>")}).url, css="h1")
    assert (result.code, result.items) == (4, [])
    assert "nothing matched" in result.stderr
    assert "render=auto" in result.stderr


def test_a_runaway_pattern_costs_one_page(serve, run):
    site = serve({"/": linking("/bad", "/good"), "/bad": "a" * 60 + "!", "/good": "aab"})
    result = run.crawl("scrape", site.url, regex="^((?:a|aa)+)[bc]", depth=1)
    assert result.column("value") == ["aa"]
    assert "regex took more than" in result.stderr


def test_paginate_keeps_the_order_and_stops_when_a_page_repeats(serve, run):
    def listing(asked):
        number = int(asked.fields.get("page", 1))
        return html(
            f"<h2>item {min(number, 11)}</h2><a href='/?page={number + 1}' rel=next>Next</a><a href=/other>other</a>"
        )

    site = serve({"/": listing})
    assert run.crawl("scrape", site.url, css="h2", paginate="yes").column("value") == [
        f"item {n}" for n in range(1, 12)
    ]
    assert len(site.targets) == 12
