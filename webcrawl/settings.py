"""Scrapy's settings. What users choose for a crawl is in options.py."""

from pathlib import Path as _Path

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
NEWSPIDER_MODULE = "webcrawl.spiders.sites"
COMMANDS_MODULE = "webcrawl.commands.overrides"
TEMPLATES_DIR = str(_Path(__file__).parent / "templates")

# Defaults for the options of every spider, such as {"contact": "you@example.org"}.
WEBCRAWL_OPTIONS: dict[str, object] = {}

SCHEDULER = "webcrawl.fetching.scheduler.StoreScheduler"
DOWNLOADER = "webcrawl.fetching.downloader.JobDownloader"
DOWNLOAD_HANDLERS_BASE = {
    "http": "webcrawl.fetching.http.StreamingHandler",
    "https": "webcrawl.fetching.http.StreamingHandler",
    "file": "webcrawl.fetching.files.LocalFileHandler",
}

# Our components stand in the _BASE tables, so that a project or a spider adds its own in the usual way.
DOWNLOADER_MIDDLEWARES_BASE = {
    "webcrawl.middlewares.render.RenderMiddleware": 50,
    "webcrawl.middlewares.signin.SignInMiddleware": 80,
    "webcrawl.middlewares.robots.RobotsMiddleware": 100,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
    "webcrawl.middlewares.useragent.UserAgentMiddleware": 500,
    "webcrawl.middlewares.conditional.ConditionalMiddleware": 520,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "webcrawl.middlewares.digest.DigestMiddleware": 560,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "webcrawl.middlewares.redirect.RedirectMiddleware": 600,
    "webcrawl.middlewares.cookies.CookiesMiddleware": 700,
    "webcrawl.middlewares.proxy.ProxyMiddleware": 750,
    "webcrawl.middlewares.delay.DelayMiddleware": 950,
}
SPIDER_MIDDLEWARES_BASE = {
    "webcrawl.middlewares.visit.VisitMiddleware": 0,
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50,
    "scrapy.spidermiddlewares.referer.RefererMiddleware": 700,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": 900,
}
ITEM_PIPELINES_BASE = {
    "webcrawl.pipelines.pages.PagesPipeline": 10_000,
    "webcrawl.pipelines.linkgraph.LinkGraphPipeline": 10_001,
}
# Left out: the telnet console and remote control, which run code; and the feed exporter, as feeds come from the store.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "webcrawl.extensions.progress.ProgressExtension": 10,
    "webcrawl.extensions.closing.ClosingExtension": 20,
}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

FEED_EXPORTERS = {
    "csv": "webcrawl.exports.exporters.SpreadsheetExporter",
    "xml": "webcrawl.exports.exporters.XmlExporter",
    "txt": "webcrawl.exports.exporters.TextExporter",
}
FEED_EXPORT_ENCODING = "utf-8"

CONCURRENT_REQUESTS = 0  # the scheduler and the host limiter set the limits
CONCURRENT_ITEMS = 1
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
REFERRER_POLICY = "strict-origin-when-cross-origin"
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
