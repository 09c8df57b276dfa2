"""What a page is loading, as the page itself reports it."""

from collections.abc import Iterable
from typing import Any

from playwright.async_api import CDPSession, Page


class Loads:
    """Tracks requests by the page's own network events.

    The relay sees a request only some time after it begins, and answers it some time before it ends. These events
    arrive in order with the results of scripts, so a page that reports itself idle has no request still unreported.
    """

    def __init__(self) -> None:
        self.events = 0
        self._open: dict[str, bool] = {}  # by request id: whether this session is sure to get its end event
        self._scripts: set[str] = set()
        self._has_other_documents = False

    async def listen(self, page: Page, session: CDPSession) -> None:
        session.on("Network.requestWillBeSent", self._begin)
        session.on("Network.responseReceived", self._note_answer)
        session.on("Network.loadingFinished", self._end)
        session.on("Network.loadingFailed", self._end)
        page.on("frameattached", self._note_document)
        page.on("popup", self._note_document)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1})

    @property
    def are_arriving(self) -> bool:
        """A large script is still being compiled long after the relay has given it."""
        return any(self._open.values())

    def are_done(self, scripts_run: Iterable[str]) -> bool:
        """A script that no element has run may be a module, which gives no sign while it is compiled."""
        return not self._open and not self._has_other_documents and self._scripts.issubset(scripts_run)

    def forget_scripts(self) -> None:
        self._scripts.clear()

    def forget_page(self) -> None:
        self._open.clear()
        self._scripts.clear()
        self._has_other_documents = False

    def _begin(self, event: dict[str, Any]) -> None:
        self.events += 1
        # A worker's script has no loader. It ends in the worker, as a frame's document may end in another process.
        self._open[event["requestId"]] = event.get("type") in ("Script", "Stylesheet", "XHR") and bool(
            event["loaderId"]
        )
        if event.get("type") == "Script":
            self._scripts.add(event["request"]["url"])

    def _note_answer(self, event: dict[str, Any]) -> None:
        if event["type"] == "Fetch":  # a body that nothing reads never finishes, and watch.js sees the reading
            self._end(event)

    def _end(self, event: dict[str, Any]) -> None:
        self.events += 1
        self._open.pop(event["requestId"], None)

    def _note_document(self, _: object) -> None:
        self._has_other_documents = True
