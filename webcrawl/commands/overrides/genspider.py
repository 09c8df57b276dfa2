"""`scrapy genspider`, for which a name or a URL is text and never code."""

import json
import re
from argparse import Namespace
from typing import Any

from scrapy.commands import genspider
from scrapy.exceptions import UsageError

from webcrawl.web import urls


class Command(genspider.Command):
    def run(self, args: list[str], opts: Namespace) -> None:
        if len(args) == 2:
            name, written = args
            url = urls.address(written if "://" in written else f"https://{written}")
            if not re.fullmatch(r"\w[\w.-]*", name, re.A):
                raise UsageError("a spider's name is made of letters, digits, _, . and -", print_help=False)
            if not url or not url.startswith(urls.WEB_SCHEMES):
                raise UsageError(f"{urls.without_credentials(written)} is not an http or https URL", print_help=False)
            if not self._find_template(opts.template):
                self.exitcode = 2
                return
            if not opts.force and self._spider_exists(name):
                self.exitcode = 1
                return
            args = [name, url]
        super().run(args, opts)

    def _generate_template_variables(self, module: str, name: str, url: str, template_name: str) -> dict[str, Any]:
        variables = super()._generate_template_variables(module, name, url, template_name)
        texts = {"name": name, "url": url, "domain": urls.split(url).hostname}
        return variables | {key: json.dumps(text) for key, text in texts.items()}
