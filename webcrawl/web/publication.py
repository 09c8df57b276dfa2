"""A folder of files, and the address on the web at which it will be published."""

from typing import NamedTuple

from webcrawl.web import urls


class Publication(NamedTuple):
    """Maps between a local folder's URLs and its published ones. Both fields end with a slash."""

    folder_url: str
    base_url: str

    def public(self, url: str) -> str:
        """Return the published URL of a file in the folder. Any other URL is returned unchanged."""
        return self.base_url + url.removeprefix(self.folder_url) if url.startswith(self.folder_url) else url

    def local(self, url: str) -> str:
        """Return the local file for a published URL, ignoring scheme and `www.`.

        Any other URL is returned unchanged.
        """
        path, base_path = urls.split(url).path, urls.split(self.base_url).path
        if not (self.is_on_site(url) and f"{path}/".startswith(base_path)):
            return url
        return self.folder_url + path[len(base_path) :]

    def is_on_site(self, url: str) -> bool:
        return url.startswith(urls.WEB_SCHEMES) and urls.split(url).site == urls.split(self.base_url).site
