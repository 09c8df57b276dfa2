from webcrawl.api import Css, ScrapeSpider, XPath


class PythonModulesSpider(ScrapeSpider):
    """The modules of Python's standard library, from its documentation."""

    name = "python_modules"
    start_urls = ["https://docs.python.org/3/library/index.html"]
    scope = "path"
    pages = [r"/library/"]
    each = XPath("//section[starts-with(@id, 'module-')]/h1[a/code]")
    fields = {
        "module": Css("code"),
        "purpose": XPath("normalize-space(substring-before(substring-after(., '—'), '¶'))"),
        "source": XPath("following-sibling::p[starts-with(., 'Source code')][1]/a/@href"),
    }
