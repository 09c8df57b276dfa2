"""The download handler for local files: those that the user named, and those that a spider's own code asks for.

No page on the web can lead here.
"""

from pathlib import Path

from scrapy import Request
from scrapy.core.downloader.handlers.file import FileDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from webcrawl.fetching.body import BodyCollector, BodyLimits
from webcrawl.fetching.failures import FetchError, SkippedError
from webcrawl.fetching.meta import JOB, KEEP
from webcrawl.fetching.open_run import scratch_of
from webcrawl.fetching.plan import plan_of
from webcrawl.starts import local_path
from webcrawl.web import media
from webcrawl.web.reasons import Cause, Reason

OUTSIDE = Reason(Cause.OTHER_FOLDER, "outside the folders that were given")


class LocalFileHandler(FileDownloadHandler):
    """Answers as a static host would: a folder leads to its index, `about` to `about.html`, and the rest to 404."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        plan = plan_of(crawler)
        self._starts, self._limits = plan.starts, BodyLimits(scratch_of(crawler), plan.options.max_size)

    async def download_request(self, request: Request) -> Response:
        if not request.meta.get(KEEP):
            return await super().download_request(request)
        try:
            return self._read(request, local_path(request.url))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return Response(request.url, 404, request=request)
        except (OSError, RuntimeError) as error:
            raise FetchError(
                Reason(Cause.UNREADABLE, f"cannot be read: {getattr(error, 'strerror', 'a loop of links')}")
            ) from error

    def _read(self, request: Request, path: Path) -> Response:
        if not self._starts.may_read(path):
            raise SkippedError(OUTSIDE)
        names_a_folder = request.url.endswith("/")
        if names_a_folder or not path.is_file():
            meant = [path / "index.html", path / "index.htm"] + [Path(f"{path}.html")] * (not names_a_folder)
            if not (page := next(filter(Path.is_file, meant), None)):
                raise FileNotFoundError
            return Response(request.url, 301, {"Location": page.as_uri()}, request=request)
        size = path.stat().st_size
        headers = Headers({"Content-Length": str(size)})
        is_start = JOB in request.meta and request.meta[JOB].start
        # A file that the user named is a page unless its name says otherwise.
        if media_type := media.type_by_name(path.name) or ("text/html" if is_start else ""):
            headers["Content-Type"] = media_type
        body = BodyCollector(request, 200, headers, self._limits)
        body.expect(size)
        with path.open("rb") as opened:
            while body.wants_more and (piece := opened.read(2**18)):
                body.add(piece)
        return body.response()
