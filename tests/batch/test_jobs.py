"""Reading and checking jobs. None of these tests gets as far as a request."""

import os
from pathlib import Path

import pytest

from webcrawl.batch import sources
from webcrawl.batch.jobs import BatchJob, Project, Result
from webcrawl.batch.journal import Journal
from webcrawl.batch.overview import Overview
from webcrawl.batch.validation import check_jobs
from webcrawl.launch.project import own_settings
from webcrawl.messages.errors import OptionError, WebcrawlError

GOOD = '[jobs.good]\nspider = "follow"\nstart = "http://127.0.0.1:1/"\n'
SCRAPE = 'spider = "scrape"\nstart = "http://127.0.0.1:1/"\n'


def checked(folder, text, *, on_cluster=False):
    (file := folder / "jobs.toml").write_text(text)
    project, settings = Project(str(folder / "all"), str(folder), "webcrawl.settings", {}), own_settings()
    given = sources.from_toml(file, settings, {})
    check_jobs(given, project, settings, on_cluster=on_cluster)
    return [each.job for each in given]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{GOOD}[jobs.bad]\n{SCRAPE}deph = 1", "line 7: job bad: unknown option deph; did you mean depth"),
        (f"{GOOD}[jobs.bad]\n{SCRAPE}delay = 'soon'", "line 7: job bad: delay=soon"),
        (f"[defaults]\n# delay = 1\ndelay = -1\n{GOOD}", "line 3: job good: delay=-1"),
        (f"{GOOD}[jobs.bad]\nspider = 'miror'", "line 5: job bad: there is no spider named miror; did you mean mirror"),
        (f"{GOOD}[jobs.bad]\nstart = 'a.example'", "line 4: job bad: it names no spider"),
        (f"{GOOD}[jobs.bad]\nspider = 'mirror'", "line 4: job bad: start is missing"),
        (f"{GOOD}[jobs.bad]\n{SCRAPE}fields = 'none.toml'", "line 7: job bad: fields"),
        (f"{GOOD}cookies = 'none.txt'", "line 4: job good: cookies: cannot read"),
        (f"{GOOD}output = 'rows.docx'", "job good: .*unknown format docx"),
        (f"{GOOD}output = '-'", "line 4: job good: output: .*standard output"),
        (f"[defaults]\noutput = 'a.csv'\n{GOOD}[jobs.b]\n{SCRAPE}", "line 2: job b: output: the job good writes"),
        (f"[defaults]\noutput = '%(time)s.csv'\n{GOOD}[jobs.b]\n{SCRAPE}", "job b: output: the job good writes"),
        (f"{GOOD}out = 'elsewhere'", "line 4: job good: out cannot be given"),
        (f"{GOOD}header = 'X-Key: ${{NOT_SET_ANYWHERE}}'", "job good: the environment variable NOT_SET_ANYWHERE"),
        (f"{GOOD}[jobs.Good]\n{SCRAPE}", "same folder as the job good"),
        (f"[jobs.'../up']\n{SCRAPE}", "job ../up: its name cannot be"),
        (f"[jobs.'index.html']\n{SCRAPE}", "its name cannot be"),
        (GOOD.replace("jobs", "job"), "line 1: job is neither .* did you mean jobs"),
        ("[defaults]\ndelay = 1", "has no jobs"),
        (f"{GOOD}contact = “me”", "is not valid TOML.*curly"),
    ],
)
def test_a_mistake_is_named_with_its_job_and_line(tmp_path, text, words):
    with pytest.raises(OptionError, match=words):
        checked(tmp_path, text)
    assert not (tmp_path / "all").exists()


def test_values_become_arguments_and_paths_count_from_the_file(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/a.html").write_text("<h1>a</h1>")
    (tmp_path / "f.toml").write_text("[fields]\ntitle = 'h1'")
    text = "[defaults]\nmax-pages = 3\nwarc = true\n[jobs.a]\nspider = 'scrape'\nstart = 'pages'\nfields = 'f.toml'\n"
    (job,) = checked(
        tmp_path, f"\ufeff{text}deny = ['x$', 'y']\nwarc = false\noutput = 'rows.csv'".replace("\n", "\r\n")
    )
    paths = {"start": str(tmp_path / "pages"), "fields": str(tmp_path / "f.toml")}
    assert job.arguments == {"max_pages": "3", "warc": "false", "deny": "x$\ny", **paths}
    assert job.outputs == [str(tmp_path / "rows.csv")]


@pytest.mark.parametrize(
    "line",
    [
        "header = 'X-Key: k-123'",
        "output = 'ftp://ann:k-123@127.0.0.1:1/a.csv'",
        "proxy = 'http://ann:k-123@127.0.0.1:1'",
    ],
)
def test_a_secret_goes_to_a_cluster_only_as_the_name_of_a_variable(tmp_path, line):
    with pytest.raises(OptionError, match=r"line 4: job good: \w+ holds a secret") as refusal:
        checked(tmp_path, GOOD + line, on_cluster=True)
    assert "k-123" not in str(refusal.value)
    (job,) = checked(tmp_path, GOOD + line.replace("k-123", "${ONLY_ON_WORKERS}"), on_cluster=True)
    assert job.variables == {"ONLY_ON_WORKERS"}
    assert "k-123" in str(job.expanded({"ONLY_ON_WORKERS": "k-123"}))


def test_a_variable_works_as_a_password_in_a_list_and_as_a_whole_path(tmp_path):
    (file := tmp_path / "sites.txt").write_text("http://ann:${PW}@a.example/${PW}")
    (given,) = sources.from_list(file, "mirror", {}, [], tmp_path)
    assert given.job.expanded({"PW": "p@/s"}).arguments["start"] == "http://ann:p%40%2Fs@a.example/p@/s"
    (job,) = checked(tmp_path, GOOD + "cookies = '${THEIR_FILE}'\nheader = '${THEIR_HEADER}'", on_cluster=True)
    assert job.arguments["cookies"] == "${THEIR_FILE}"


def test_a_list_gives_a_job_for_each_host_with_its_addresses_as_typed(tmp_path):
    lines = ["url;note", "a.example;", "http://ann:p%40ss@b.example:81/x;", "https://a.example/blog/;again"]
    (file := tmp_path / "sites.csv").write_text(os.linesep.join(lines))
    jobs = [each.job for each in sources.from_list(file, "mirror", {}, ["rows.csv"], Path("/all"))]
    assert [(job.name, job.arguments["start"], job.outputs) for job in jobs] == [
        ("a.example", "a.example/\nhttps://a.example/blog/", ["/all/a.example/rows.csv"]),
        ("b.example_81", "http://ann:p%40ss@b.example:81/x", ["/all/b.example_81/rows.csv"]),
    ]


@pytest.mark.parametrize("text", ["Website,Owner\nhttp://a.example/?id=1,Ann", "Our sites\nhttp://a.example/?id=1,"])
def test_other_cells_never_become_part_of_an_address(tmp_path, text):
    (file := tmp_path / "sites.csv").write_text(text)
    (given,) = sources.from_list(file, "mirror", {}, [], tmp_path)
    assert given.job.arguments["start"] == "http://a.example/?id=1"


def test_the_journal_keeps_what_ended_unless_the_job_has_changed_or_the_run_is_over(tmp_path):
    a, b, c = (BatchJob(name, "follow") for name in "abc")
    with Journal(tmp_path, [a, b, c]) as journal:
        journal.record(a, Result(0, "complete", 5))
        journal.record(b, Result(0, "complete"))
        journal.record(c, Result(4, "stopped", has_ended=False))
    with (tmp_path / ".batch/unfinished.jsonl").open("a") as cut:
        cut.write('["c", "ab')
    with Journal(tmp_path, [a, BatchJob("b", "follow", {"depth": "1"}), c]) as journal:
        assert list(journal.results) == ["a"]
        journal.record(c, Result(0, "complete", 7))
        journal.finish()
    with Journal(tmp_path, [a, c]) as journal:
        assert (journal.results, journal.last["a"].pages, journal.last["c"].pages) == ({}, 5, 7)


def test_a_folder_with_another_index_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    with pytest.raises(WebcrawlError, match=r"holds index\.html"):
        Journal(tmp_path, [])


def test_the_overview_is_worst_first_and_a_sites_words_stay_text(tmp_path):
    statuses = {"fine": 0, "problems": 3, "broken": 1, "partial": 4}
    results = {name: Result(status, "=1+1 <script>x") for name, status in statuses.items()}
    overview = Overview(tmp_path, [BatchJob(name, "check") for name in statuses], results, {})
    overview.write()
    page, table = (tmp_path / "index.html").read_text(), (tmp_path / "batch.csv").read_text()
    assert sorted(statuses, key=lambda name: page.index(f'"job">{name}')) == ["broken", "partial", "problems", "fine"]
    assert (overview.status, "<script>x" in page, table.count(",'=1+1")) == (1, False, 4)
    assert sorted(statuses, key=table.index) == list(statuses)
