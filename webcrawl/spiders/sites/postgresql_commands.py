from webcrawl.api import Css, ScrapeSpider, XPath


class PostgresqlCommandsSpider(ScrapeSpider):
    """The SQL commands of PostgreSQL, from its manual."""

    name = "postgresql_commands"
    start_urls = ["https://www.postgresql.org/docs/current/sql-commands.html"]
    scope = "path"
    follow = [r"/sql-[\w-]+\.html$"]
    fields = {
        "command": Css(".refnamediv h2"),
        "purpose": XPath("substring-after(//*[@class='refnamediv']/p, '—')"),
        "synopsis": Css(".refsynopsisdiv pre"),
    }
