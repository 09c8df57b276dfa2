from tests.support.sites import Answer, html, image, moved


def test_another_sites_frame_cannot_spend_the_sign_in(serve, run):
    site, other = serve({"*": image(1)}), serve({})
    site.routes["/"] = html(
        f"<iframe src={other.url}/frame></iframe><img src=/shared.png>",
        f"<link rel=stylesheet href={other.url}/ours.css>",
    )
    pictures = "".join(f"<img src={url}>" for url in (f"{site.url}/direct.png", f"{site.url}/shared.png", "/moved.png"))
    other.routes |= {
        "/frame": html(f"{pictures}<a href={site.url}/page>Go</a>", "<link rel=stylesheet href=/theirs.css>"),
        "/moved.png": moved(f"{site.url}/redirected.png"),
        "/theirs.css": Answer(f"p {{ background: url({site.url}/styled.png) }}", "text/css"),
        "/ours.css": Answer(f"p {{ background: url({site.url}/ours.png) }}", "text/css"),
    }
    result = run.crawl("mirror", site.url, header="X-Key: a")
    assert (result.code, sorted(site.targets)) == (0, ["/", "/ours.png", "/shared.png"])
    assert "4 left out: named only by another site's frame" in result.stderr
    run.crawl("mirror", site.url, out="public")
    assert {"/direct.png", "/redirected.png", "/styled.png"} <= set(site.targets)
