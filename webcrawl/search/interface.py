"""Find the way into a site's search: a form, a script's box, or an OpenSearch description."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from webcrawl.reading.forms.signin import sign_in_form
from webcrawl.reading.forms.submission import Submission
from webcrawl.reading.references.markup import Role
from webcrawl.search.browser.signs import has_scripts
from webcrawl.search.client import PageView, SearchClient
from webcrawl.search.forms import alternatives
from webcrawl.search.forms.alternatives import SearchBox
from webcrawl.search.forms.filling import FormError, NoSearchFormError, fill_search_form
from webcrawl.search.options import SearchOptions
from webcrawl.web import urls

MOST_PAGES_TRIED = 6
USE_RENDER = "render=auto settles it"


@dataclass(frozen=True)
class QueryMethod:
    """How to put one query: as a request, in a browser, or either way."""

    description: str
    submission: Submission | None = None
    box: SearchBox | None = None
    has_token: bool = False  # so the form is good for one query only
    is_scripted: bool = False  # a script may change what is sent


@dataclass(frozen=True)
class SearchInterface:
    view: PageView
    opensearch: PageView | None = None

    def asking(self, query: str, options: SearchOptions, client: SearchClient) -> QueryMethod:
        """Raises FormError."""
        if self.opensearch:
            asking = _by_opensearch(self.opensearch, query, options)
        else:
            asking = _by_page(self.view, query, options, client)
        if asking.submission and (reason := client.refusal(asking.submission.url)):
            raise FormError(f"{asking.description} is left alone: {reason}")
        if not asking.submission and options.render == "never":
            raise FormError(f"only a script can submit {asking.description}; {USE_RENDER}")
        return asking


async def find_interface(start: PageView, options: SearchOptions, client: SearchClient) -> SearchInterface:
    """Raises FormError, with what was found and the option that would help."""
    errors: list[FormError] = []
    async for interface in _candidates(start, options, client):
        try:
            interface.asking("", options, client)
        except FormError as error:
            errors.append(error)
        else:
            return interface
    if obstacle := next((error for error in errors if not isinstance(error, NoSearchFormError)), None):
        raise obstacle
    hints = ["Give the page that has the form as start, or name it with the options form and field"]
    if options.render == "never" and has_scripts(start.page):
        hints.append(f"if scripts draw it, {USE_RENDER}")
    if not options.login and sign_in_form(start.page):
        hints.append("if it is behind a sign-in, see the options login and cookies")
    raise FormError(f"{errors[0]}. {'; '.join(hints)}")


async def _candidates(start: PageView, options: SearchOptions, client: SearchClient) -> AsyncIterator[SearchInterface]:
    """The cheapest first: the start page, the pages that it points to, and then what scripts make of them."""
    yield SearchInterface(start)
    views, waiting = [start], _leads(start)
    tried = {start.url}
    while waiting and len(tried) <= MOST_PAGES_TRIED:
        if (url := waiting.pop(0)) not in tried:
            tried.add(url)
            if (view := await client.look_at(url, start.url)) and view.page.is_html:
                yield SearchInterface(view)
                views.append(view)
                waiting += _leads(view)
    described = None if options.form or options.field else alternatives.opensearch_link(start.page)
    if described and (description := await client.look_at(described, start.url)):
        yield SearchInterface(start, description)
    for view in views[:3] if options.render != "never" else ():
        if has_scripts(view.page):
            yield SearchInterface(await _with_box_revealed(view, client))


def _leads(view: PageView) -> list[str]:
    framed = [each.url for each in view.source.references() if each.role in (Role.REFRESH, Role.FRAME)]
    found = map(urls.address, [*alternatives.search_links(view.page), *framed])
    return [url for url in found if url and url.startswith(urls.WEB_SCHEMES)]


async def _with_box_revealed(view: PageView, client: SearchClient) -> PageView:
    from webcrawl.search.browser.actions import reveal_box

    async with client.open(view) as tab:
        return PageView(view.response, (await reveal_box(tab)).text)


def _by_page(view: PageView, query: str, options: SearchOptions, client: SearchClient) -> QueryMethod:
    try:
        filled = fill_search_form(
            view.page,
            query,
            date_from=options.date_from,
            date_to=options.date_to,
            form=options.form,
            field=options.field,
            prefer=lambda action: not (action.startswith(urls.WEB_SCHEMES) and client.refusal(action)),
        )
    except NoSearchFormError:
        box = None if options.form else alternatives.script_search_box(view.page, field=options.field)
        if box is None:
            raise
        description = f"the box {box.field} on {view.url}"
        if options.has_dates:
            raise FormError(f"{description} has no field for date_from or date_to") from None
        return QueryMethod(description, box=box)
    return QueryMethod(str(filled.form), filled.submission, filled.in_browser, filled.has_token, filled.is_scripted)


def _by_opensearch(description: PageView, query: str, options: SearchOptions) -> QueryMethod:
    name = f"the OpenSearch description {description.url}"
    submission = alternatives.opensearch_submission(description.page.text, description.url, query)
    if submission is None:
        raise NoSearchFormError(f"{name} offers no page of results")
    if options.has_dates:
        raise FormError(f"{name} has no field for date_from or date_to")
    return QueryMethod(name, submission)
