"""Run the product as a user does: in a process of its own."""

import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    out: Path
    items: list

    def item(self, url_end):
        (found,) = (item for item in self.items if item["url"].endswith(url_end))
        return found

    def column(self, name):
        return [item.get(name) for item in self.items]

    def table(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def files(self):
        site = self.out / "site"
        return {file.relative_to(site).as_posix(): file.read_bytes() for file in site.rglob("*") if file.is_file()}


class Runner:
    def __init__(self, folder):
        self.folder = folder
        # No proxy: every request goes to loopback.
        self.env = {
            k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy") and k != "SCRAPY_SETTINGS_MODULE"
        }
        self._processes = []

    def start(self, *words, module="webcrawl", cwd=None, **how):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)],
            cwd=cwd or self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            **how,
        )
        self._processes.append(process)
        return process

    def finish(self, process, out="out"):
        stdout, stderr = process.communicate(timeout=180)
        feed = self.folder / "items.jsonl"
        items = [json.loads(line) for line in feed.read_bytes().splitlines()] if feed.exists() else []
        return Result(process.returncode, stdout, stderr, self.folder / out, items)

    def __call__(self, *words, **how):
        """`webcrawl WORDS`, which must not end in a traceback."""
        result = self.finish(self.start(*words, **how))
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def words(self, spider, start, out="out", **options):
        """The words for an unpaced crawl into `out`, with its items in items.jsonl."""
        (self.folder / "items.jsonl").unlink(missing_ok=True)
        given = {"start": start, "out": self.folder / out, "delay": 0, "delay_factor": 0, **options}
        pairs = [word for name, value in given.items() if value is not None for word in ("-a", f"{name}={value}")]
        return [spider, *pairs, "-O", self.folder / "items.jsonl"]

    def crawl(self, spider, start, out="out", **options):
        result = self(*self.words(spider, start, out, **options))
        result.out = self.folder / out
        return result

    def interrupt(self, spider, start, signal, when, out="out", **options):
        """Crawl until `when()` holds, then send a signal."""
        process = self.start(*self.words(spider, start, out, **options))
        wait_until(lambda: when() or process.poll() is not None)
        process.send_signal(signal)
        return self.finish(process, out)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
            process.stdout.close()
            process.stderr.close()


def wait_until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
