"""The commands of `webcrawl`. Those in `overrides/` replace Scrapy's own."""

SPIDERS = {
    "mirror": "Copy a site with its images, styles and scripts, to read offline.",
    "follow": "Follow links, and list every page with its status.",
    "scrape": "Take content out of pages: records, fields, JSON or the main text.",
    "search": "Get every result behind a site's search form.",
    "check": "Find unbalanced tags and broken links, on a site or in local files.",
}
COMMANDS = {
    "get": "Show one page's source, headers, text or links.",
    "suggest": "Print a fields file for the records on a page.",
    "forms": "Show a page's forms, with their labels and choices.",
    "serve": "Serve a mirror on this machine.",
    "verify": "Open a mirror's pages in Chromium, and say what the copy lacks.",
    "export": "Write the items, graph, hosts, WARC, WACZ, static site, Markdown or chunks of a crawl.",
    "diff": "Show what the last update of a crawl changed, or how two crawls differ.",
    "recrawl": "Repeat stored crawls, asking only for what is due. For cron.",
    "batch": "Run many sites or spiders, here or on a Dask cluster.",
    "init": "Start a project for your own spiders.",
}
