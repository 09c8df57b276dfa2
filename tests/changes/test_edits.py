"""What two versions of one page show by themselves."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.changes.comparison import PageChange, Passage
from webcrawl.changes.display import lines_of, pieces_of
from webcrawl.changes.edits import edits_between
from webcrawl.changes.paragraphs import Paragraph, Region, paragraphs_of
from webcrawl.changes.values import Moments
from webcrawl.reading.page import Page

THEN = datetime(2027, 3, 9, 6, 11, 20, tzinfo=UTC).timestamp()
MOMENTS = Moments(THEN, THEN + 86400 + 200)  # the next day, at 06:14:40


def edits(template, old, new):
    pages = (
        Page.of_html(f"<main><h1>Otters</h1>{template.format(each)}", "http://site.example/a") for each in (old, new)
    )
    return [(edit.old, edit.new) for edit in edits_between(*map(paragraphs_of, pages), MOMENTS, lambda *_: False)]


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<input type=hidden value={}>", "a", "b"),
        ("<script>var a = {}</script><!-- {0} --><p class=x{0}>Same<span hidden>{0}</span>".replace("{}", "{0}"), 1, 2),
        ("<p>Made in {} s", "0.03", "0.041"),
        ("<p>About 12 results ({} seconds)", "0.03", "0.21"),
        ("</main><footer>Version 1.2 Page: {0}ms, {0} queries</footer>", 12, 9),
        ("<p>Posted {} by Ann", "just now", "5 minutes ago"),
        ("<p>Ann wrote this to all of us {}.", "an hour ago", "1 day ago"),
        ("<p>Gepostet {}", "vor 5 Minuten", "vor 2 Tagen"),
        ("<p>{}, 10:31", "Today", "Yesterday"),
        ("<p>Last post: {}", "Yesterday", "8 Mar 2027"),
        ("<p><time datetime='2027-03-09T06:00'>{}</time>", "11 分前", "1 日前"),
        ("<p><span title='2027-03-09 06:00:00'>{}</span>", "11 min.", "24 hours"),
        ("<p>3 replies · {}", "1 view", "1,204 views"),
        ("<p>This page has been accessed {} times.", 7, 8),
        ("<p><span class=view-count>👁 {}</span>", 7, 8),
        ("<table><tr><th>Topic<th>Views<tr><td>Otters<td>{}</table>", 7, 8),
        ("<div><p>Topic<p class=n><b>Views</b></div><div><p>Otters<p class=n>{}</div>", 7, 8),
        ("<a title='See timeline at 03/09/27 06:10:38'>{}</a>", "42 seconds", "24 hours"),
        ("</main><footer>{} guests online</footer>", 7, 3),
        ("<p>Server time: {}", "10:00", "17:23"),
        ("<p>{}", "2027-03-09 07:11:20", "2027-03-10 07:14:39"),
        ("</main><footer>{}</footer>", "Tuesday, 9 March 2027", "Wednesday, 10 March 2027"),
        ("<p>Request ID: {}", "8f3a91d2", "c07be455"),
        ("<a href='/out?id=1&sectok={}'>Edit</a>", "8f3a91d2", "c07be455"),
        ("<img src='/task?id=1&{}'>", int(MOMENTS.old), int(MOMENTS.new)),
        ("<a href='/recent?from={}'>Newer</a>", "20270309061120", "20270310061440"),
        ("<p><span class='post-views-count'>{}</span>", 7, 8),
        ("<p>Posted {} years ago", 2, 3),
        ("<img src='/a.png?_={}'>", 1700000000123, 1700000999456),
        ("<p>Edited {} ago", "2.5 minutes", "1.1 days"),
        ("<table><tr><th>Name<th>Last Change<tr><td>Otters<td>{}</table>", "50 seconds", "24.1 hours"),
        ("<table><tr><th>Age<th>User<tr><td>{}<td>Ann</table>", "3 days", "4 days"),
        ("<pre class=captcha>{}</pre>", "|_|", "(_)"),
        ("<p><input type=checkbox {}> Remember me", "", "checked"),
        ("<p>Otters{}live here", " ", "\n   "),
    ],
)
def test_noise_is_no_edit(template, old, new):
    assert edits(template, old, new) == []


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<p>A day costs £{}", 12, 13),
        ("</main><aside>Visitors pay £{}</aside>", 12, 13),
        ("<p>The fair is on {} May 2027", 14, 15),
        ("<p>Last updated: {} March 2027", 9, 10),
        ("<p><time datetime='2027-05-14T10:00'>{} May</time>", 14, 15),
        ("<p>Gates open at {}", "09:30", "09:45"),
        ("</main><footer>Open until {}</footer>", "17:00", "18:00"),
        ("<p>Kick-off is at {} local time", "17:00", "18:00"),
        ("<p>The record is {} s", "58.31", "58.37"),
        ("<p>The index is built in {} s", "0.5", "0.6"),
        ("<p>The town was founded about {} years ago.", 200, 300),
        ("<p>The film had {} views in its first week.", 5000, 5001),
        ("<p>Bookings close {}", "today", "tomorrow"),
        ("<p>Part {}", "AB12C3", "AB12C4"),
        ("<p>SHA-256: {}", "8f3a91d2", "c07be455"),
        ("<table><tr><th>Views<th>Replies<tr><td>7<td>{}</table>", 7, 8),
        ("<div><p>Topic<p class=n>Views</div><div><p>Stock<p class=left>{}</div>", 7, 8),
        ("<select><option>Large, £{}</select>", 7, 8),
        ("<pre>{}return</pre>", "  ", "    "),
        ("<p>Ask {} Hale", "mr", "Mr"),
        ("<p>価格は{}円です", 12, 13),
        ("<p>5 minutes ago: {}", "1 000", "10 00"),
        ("<a href='/map?page={}'>Map</a>", 1, 2),
        ("<a href='https://video.example/watch?v={}'>Film</a>", "dQw4w9WgXcQ", "a1B2c3D4e5F"),
        ("<table><tr><td>Otters<td class='views-field views-field-stock'>{}</table>", 7, 8),
        ("<div class=views-row>Fair on {} May</div>", 14, 15),
        ("<h2>Founded {} years ago</h2>", 20, 25),
        ("<p><span title='As of 2027-03-01 06:00'>£{}</span>", 12, 13),
        ("<p><span title='As of 2027-03-01 06:00'>{}</span>", 12, 13),
        ("<p><span title='As of 2027-03-01 06:00'>{} kg</span>", 12, 13),
        ("<p><span title='As of 2027-03-01 06:00'>{}</span>", "Open", "Closed"),
        ("<a href='/shop?_category={}'>Sale</a>", "furniture", "lighting"),
        ("<a href='/item?_id={}'>Sale</a>", "507f1f77bcf86cd7", "a93c04e2d15b7f60"),
        ("<video src=/a.mp4 poster=/{}.png></video>", "otter", "heron"),
        ("<svg><image href='/{}.png'/></svg>", "otter", "heron"),
        ("<p>Total: <input readonly value='£{}'>", 12, 13),
        ("<p><span aria-hidden=true>£{}</span>", 12, 13),
        ("<details><summary>Fees</summary>£{}</details>", 12, 13),
        ("<table><tr><th>Age<th>Delivery<tr><td>2 days<td>{} days</table>", 3, 4),
        ("<table><tr><th>Name<th>Age<tr><td>Otto<td>{} years</table>", 3, 8),
        ("<table><tr><th>Name<th>Age<tr><td>Otto<td>{}</table>", 3, 4),
        ("<form class=with-captcha>Fee: £{}</form>", 12, 13),
        ("<img src='/{}.png'>", "otter", "heron"),
        ("<div style='background: url({}.png)'></div>", "otter", "heron"),
    ],
)
def test_a_small_edit_is_found_and_shown(template, old, new):
    ((was, now),) = edits(template, old, new)
    assert str(old) in was
    assert str(new) in now


def test_a_new_row_does_not_make_the_aged_ones_changed():
    old = "<li>Herons, 2 minutes ago<li>Voles, 9 minutes ago"
    new = "<li>Newts, just now<li>Herons, 1 day ago<li>Voles, 2 days ago"
    assert edits("<ul>{}</ul>", old, new) == [("", "Newts, just now")]


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from(["It costs {}.", "£{}", "<td>{}", "{} left", "{} kg"]))
def test_a_number_in_the_content_is_never_noise(number, step, template):
    assert len(edits(f"<p>3 minutes ago<table><tr>{template}", number, number + step)) == 1


@given(st.text("ab 1.<\n", max_size=30), st.text("ab 1.<\n", max_size=30))
def test_the_pieces_add_up_to_both_versions(old, new):
    pieces = pieces_of(Passage(old, new))
    assert ("".join(piece.old for piece in pieces), "".join(piece.new for piece in pieces)) == (old, new)


def test_a_terminal_gets_colour_and_none_of_the_sites_escapes():
    page = PageChange(1, "http://site.example/", "changed", [Passage("costs 12.50\x1b[2J", "costs 13.50\x1b[2J", 3)])
    assert list(lines_of(page, in_colour=False))[1] == "    costs [-12.50-]{+13.50+}[2J  (and on 2 other pages)"
    assert "costs \x1b[9m\x1b[31m12.50\x1b[0m\x1b[4m\x1b[32m13.50\x1b[0m[2J" in list(lines_of(page, in_colour=True))[1]


def test_a_changed_row_is_shown_beside_its_own_earlier_version():
    old = "<p>2 | Blue cup | 2.50<p>3 | Red cup | 3.50<p>4 | Tin cup | 4.50"
    new = "<p>3 | Red cup | 3.60<p>4 | Tin cup | 4.60<p>5 | Big cup | 5.50"
    assert edits("{}", old, new) == [
        ("2 | Blue cup | 2.50", ""),
        ("3 | Red cup | 3.50", "3 | Red cup | 3.60"),
        ("4 | Tin cup | 4.50", "4 | Tin cup | 4.60"),
        ("", "5 | Big cup | 5.50"),
    ]


@pytest.mark.parametrize(("key", "is_edit"), [("query_ms", False), ("executionTime", False), ("rate", True)])
def test_a_timing_in_json_is_noise(key, is_edit):
    old, new = ([Paragraph(f'{{"rows": [1], "{key}": {n}}}', region=Region.FILE)] for n in (60.4864, 63.8107))
    assert bool(list(edits_between(old, new, MOMENTS, lambda *_: False))) is is_edit


def test_a_change_of_spaces_shows_on_a_terminal():
    page = PageChange(1, "http://site.example/", "changed", [Passage("x", "  x")])
    assert "\x1b[4m\x1b[32m  \x1b[0mx" in list(lines_of(page, in_colour=True))[1]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (
            "<input type=checkbox disabled> Feed",
            "<input type=checkbox disabled checked> Feed",
            ("[ ] Feed", "[x] Feed"),
        ),
        ("On Monday", "On <s>Monday</s>", ("On Monday", "On ~~Monday~~")),
        ("On <b>Monday</b>", "On <del><b>Monday</b></del>", ("On Monday", "On ~~Monday~~")),
        ("10<sup>2</sup>", "102", ("10^2", "102")),
    ],
)
def test_markup_that_changes_the_meaning_is_an_edit(old, new, shown):
    assert edits("<p>{}", old, new) == [shown]
