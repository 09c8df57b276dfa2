import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.files import lists
from webcrawl.web import charsets


def entries(text, *names):
    return [entry for _, entry in lists.entries(text, *names)]


@pytest.mark.parametrize(
    "saved",
    [
        b"a,1\n\n# note\r b ",
        "\ufeffName;URL\r\nx;a,1\r\n;\r\ny; b \r\n".encode(),
        'My list\n\nurl,name\n"a,1","two\nlines"\nb,y\n'.encode("utf-16"),
        "Nom\tUrl\né\ta,1\nx\tb".encode("cp1252"),
        b"URL\na,1\nb\n",
    ],
)
def test_lists_as_people_save_them(saved):
    assert [entry for _, entry in lists.entries(charsets.text_of(saved), "url")] == ["a,1", "b"]


@pytest.mark.parametrize(
    "lines",
    [
        ["otter", "beaver", "keyword", "heron"],
        ["otter", "keyword"],
        ["otter, beaver, keyword, heron"],
        ["heron, keyword", "otter", "beaver"],
        ["keyword, density", "otter"],
        ["Smith, John", "stoat, keyword", "Jones, Ann"],
        ['"red fox', "otter", 'a 3" nail'],
        ["http://a.example/?fields=title,url", "http://a.example/?fields=a,b"],
        ["http://a.example/", "url", "http://b.example/"],
    ],
)
def test_a_line_that_looks_like_headings_hides_no_entry(lines):
    assert entries("\n".join(lines), "keyword", "url") == lines


@given(st.lists(st.sampled_from(["otter", "keyword", "Keyword", "red fox", '"stoat', "a|b"])), st.sampled_from("\n\r"))
def test_every_line_after_a_first_entry_is_an_entry(words, line_end):
    assert entries(line_end.join(["heron", *words]), "keyword") == ["heron", *words]


@pytest.mark.parametrize(
    "above", ["", "Our sites\n", "Our sites,\n,\n", "Exported,2024-01-02\nBy,Ann\n", "# from the wiki\n"]
)
def test_a_title_above_a_table_of_addresses_is_passed_over(above):
    text = f'{above}name,URL\nA,"http://a.example/?f=a,b"\nname,URL\nB,http://b.example/\n'
    assert entries(text, "url") == ["http://a.example/?f=a,b", "http://b.example/"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,url\nA,http://a.example/?f=a,b\n", "more cells than headings in line 2"),
        ('url,note\nhttp://a.example/,x\nhttp://b.example/,"so\nhttp://c.example/,y\n', "never closed, in line 3"),
    ],
)
def test_a_table_that_would_lose_text_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        entries(text, "url")
