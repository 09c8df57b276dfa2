"""A project made by `webcrawl init`."""

import textwrap

from webcrawl.commands import init


class Project:
    """One made by `webcrawl init`, whose spider is called mine."""

    def __init__(self, run):
        self.run, self.folder = run, run.folder / "my-crawls"
        assert init.main([str(self.folder)]) == 0

    def add(self, source, **settings):
        (self.folder / "my_crawls/spiders/mine.py").write_text(textwrap.dedent(source))
        with (self.folder / "my_crawls/settings.py").open("a") as file:
            file.writelines(f"{name} = {value!r}\n" for name, value in settings.items())

    def start(self, url, *words, spider="mine", **options):
        return self.run.start(
            "crawl", *self.run.words(spider, url, **options), *words, module="scrapy", cwd=self.folder
        )

    def crawl(self, url, *words, **options):
        return self.run.finish(self.start(url, *words, **options))

    def scrapy(self, *words):
        return self.run(*words, module="scrapy", cwd=self.folder)
