"""A folder of files, and the address on the web at which it will be published."""

from typing import NamedTuple

from webcrawl.web import urls


class Publication(NamedTuple):
    """Both end with a slash."""

    folder_url: str
    base_url: str

    def public(self, url: str) -> str:
        """Where a file of the folder will be. Any other URL stays as it is."""
        return self.base_url + url.removeprefix(self.folder_url) if url.startswith(self.folder_url) else url

    def local(self, url: str) -> str:
        """The file that a resolved URL will show, by http or https and with or without `www.`; else the URL."""
        path, base_path = urls.split(url).path, urls.split(self.base_url).path
        if not (self.is_on_site(url) and f"{path}/".startswith(base_path)):
            return url
        return self.folder_url + path[len(base_path) :]

    def is_on_site(self, url: str) -> bool:
        return url.startswith(urls.WEB_SCHEMES) and urls.split(url).site == urls.split(self.base_url).site
