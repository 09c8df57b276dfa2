import pytest

from webcrawl.reading.content.template import Template
from webcrawl.reading.main_content import main_element, main_text, template_texts
from webcrawl.reading.markdown.writer import write_markdown
from webcrawl.reading.page import Page

NEWS = '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
DATED = "<meta property=og:type content=article><meta property=article:published_time content=2020>"
MENU = "<div>" + "".join(f"<a href=/m{n}>Department {n}</a> " for n in range(25)) + "</div>"


def prose(topic, count=4):
    return (
        f"<p>This paragraph about {topic} is long enough to be taken for prose, as it runs on for a line or so.</p>"
        * count
    )


def page(body, head="", title="Owls"):
    return Page.of_html(f"<title>{title}</title>{head}<body>{body}", "http://h.test/")


def markdown(of, template=None):
    return write_markdown(main_element(of, template), of).markdown


def kept(text, *words):
    return [word for word in words if word in text]


def test_the_markdown_of_news_has_its_headline_summary_and_captions_and_its_text_does_not():
    news = page(
        f"""{MENU}<div><div><h1>Owls</h1><div>{prose("summary", 1)}</div></div><div>
        {prose("first")}<figure><img src=a.png><figcaption>Caption</figcaption></figure><div>Advertisement</div>
        <p>Read more: <a href=/x>Another story that has a long title</a></p><h2>Nests</h2>{prose("second")}
        <p><i>Follow us <a href=/t>there</a></i></p></div></div><div id=comments>{prose("reply", 9)}</div>""",
        NEWS,
    )
    words = "Department Owls summary first Caption Advertisement Another Nests second Follow reply".split()  # noqa: SIM905
    assert kept(markdown(news), *words) == ["Owls", "summary", "first", "Caption", "Nests", "second"]
    assert kept(main_text(news), *words) == ["first", "Nests", "second"]


@pytest.mark.parametrize("name", ["row", "elementor-widget", "subscribe-only", "gallery"])
def test_an_article_that_is_cut_into_boxes_is_whole_whatever_their_name(name):
    boxes = "".join(f"<div class={name}><div>{prose(f'part{n}', 2)}</div></div>" for n in range(5))
    assert main_text(page(f"{MENU}<h1>Owls</h1><div>{boxes}</div>", NEWS)).count("part") == 10


def test_a_dated_manual_keeps_its_notes_and_lists_of_links():
    body = f"""<main><h1>Owls</h1>{prose("a")}<pre>owl --hoot</pre><aside>Mind the talons.</aside>{prose("b")}
        <h2>Further reading</h2><ul><li><a href=/bats>All about bats</a></ul></main>"""
    words = ["hoot", "talons", "Further", "All about bats"]
    assert kept(markdown(page(body, DATED)), *words) == words


def test_the_front_page_of_a_blog_keeps_every_teaser():
    post = "<article itemtype=https://schema.org/BlogPosting><h2><a href=/{0}>{0}</a></h2><time>May</time>{1}</article>"
    posts = "".join(post.format(name, prose(name, 6)) for name in ("owls", "bats", "moths"))
    assert kept(main_text(page(posts, title="Blog")), "owls", "bats", "moths") == ["owls", "bats", "moths"]


def test_names_of_furniture_do_not_remove_a_manual_s_sections_and_contents():
    body = f"""<div class=chapter><div><p>Next: <a rel=next href=n>Bats</a>, Up: <a rel=up href=u>Top</a></div>
        <h2>3 Owls</h2>{prose("a")}<ul class=section-toc><li><a href=barn>Barn owls</a></ul>
        <section id=cookie-consent><h3>Cookie consent</h3><p>Ask first.</section></div>
        <div class=footer>Legal</div>"""
    assert kept(markdown(page(body)), "Next", "Barn owls", "Ask first", "Legal") == ["Barn owls", "Ask first"]


def test_a_page_that_is_hidden_until_its_script_runs_has_content():
    assert "owls" in main_text(page(f"<div style='display: none'>{prose('owls', 8)}</div>"))


def site(make):
    pages = [page(make(name), title=name) for name in ("Owls", "Bats", "Moths", "Newts")]
    return markdown(pages[0], Template.learned_from([template_texts(each) for each in pages]))


def test_the_template_goes_and_what_pages_repeat_within_their_text_stays():
    text = site(
        lambda name: (
            f"""<div><h1>The Trust</h1><a href=/>Home</a> <a href=/give>Give</a> {name}</div>
        <div><h1>{name}</h1><h2>Usage</h2><p>{name} hunt.<h2>Licence</h2><div>Free to all.</div></div>
        <div><p>We are a charity.</div><p>Since 1990"""
        )
    )
    assert text == "# Owls\n\n## Usage\n\nOwls hunt.\n\n## Licence\n\nFree to all."


def test_a_product_keeps_its_values_beside_repeated_labels_and_the_description_of_its_variants():
    text = site(
        lambda name: (
            f"""{MENU}<div><h1>{name}</h1><div>{prose("every variant", 6)}</div></div>
        <div><table><tr><th>Price with tax<td>{ord(name[0])}</table></div>"""
        )
    )
    assert kept(text, "Department", "every variant", "79") == ["every variant", "79"]


def test_pages_that_differ_in_nothing_keep_their_text():
    assert "the same" in site(lambda _: f"<div>{prose('the same')}</div>")


@pytest.mark.parametrize("around", ["<main>{}</main>", "{}"])
@pytest.mark.parametrize(
    "section",
    [
        "<div id=pagination><h2>Pagination</h2><p>Wanted: pass the cursor.</p></div>",
        "<div id=consent><h2>Informed consent</h2><p>Wanted: a signature.</p></div>",
        "<div id=comments><h2>Comments</h2><p>Wanted: they begin with a hash.</p></div>",
        "<table class=advertising><tr><th>Size<th>Price<tr><td>Wanted<td>5</table>",
        "<form><h2>Apply</h2><p>Wanted: a passport, and a photograph from this year or the last.</p></form>",
    ],
)
def test_a_section_whose_subject_sounds_like_furniture_stays(around, section):
    banner = "<div class=consent><h2>Privacy</h2><p>Unwanted, as we value it.</p></div>"
    text = f"<h1>Owls</h1>{prose('first', 8)}{section}<h2>End</h2>{banner}{prose('last')}"
    assert kept(markdown(page(around.format(text))), "Wanted", "Unwanted") == ["Wanted"]


@pytest.mark.parametrize(
    "layout",
    [
        "<div>{text}<div class=stock>{value}</div><div class=vote>Was this useful?</div></div>",
        "<main><div class=stock>{value}</div>{text}</main>",
        "{text}<p>{value}</p>",
        "{text}<table><tr><th>State<tr><td>In stock</table>",
    ],
)
@pytest.mark.parametrize(("usual", "pages"), [(4, 6), (23, 24)])
def test_a_value_that_most_pages_share_is_not_the_template(layout, usual, pages):
    def item(n):
        own = layout.format(text=f"<h1>Item {n}</h1><p>About {n}.</p>", value="In stock" if n < usual else "Sold out")
        return page(f"{MENU}{own}<div>Our address</div>", title=f"Item {n}")

    template = Template.learned_from([template_texts(item(n)) for n in range(pages)])
    assert kept(markdown(item(0), template), "In stock", "useful", "Department", "address") == ["In stock"]


def test_the_template_is_not_cut_out_of_a_line():
    text = site(lambda name: f"{MENU}<div><h1>{name}</h1><div>{name} was changed by <bdi>Ann</bdi></div></div>")
    assert text.endswith("was changed by Ann")


def test_a_linked_time_before_the_heading_stays():
    opened = "<div><p>Opened <a href=/timeline>3 days ago</a></div>"
    assert "3 days ago" in site(lambda name: f"{MENU}<div>{opened}<h1>{name}</h1><p>{name} hunt.</div>")


def test_links_that_only_skip_to_furniture_go():
    links = "<a href=#menu>Jump</a> <a href=#q>Jump</a> <a href=#e>Onward</a><div>See <a href=#menu>the list</a></div>"
    text = markdown(page(f"<main><h1>Owls</h1>{links}<p id=e>They hunt.</main><nav id=menu><input id=q></nav>"))
    assert kept(text, "Jump", "Onward", "the list") == ["Onward", "the list"]
