"""Which of a crawl's URLs are the pages of its link graph."""

from webcrawl.web import media
from webcrawl.web.reasons import Cause

_IS_HTML = "content_type IN ({})".format(", ".join(f"'{name}'" for name in sorted(media.HTML)))

PAGES = f"""
    SELECT id, url, iif(state = 2, status, NULL) AS status, outcome, depth, title, content_type
    FROM latest LEFT JOIN pages ON url_id = id AND outcome = 'fetched'
    WHERE outcome != 'outside' AND cause IS NOT '{Cause.UNLINKED}'
    AND (NOT asset OR start OR {_IS_HTML} AND digest NOT NULL)"""
"""Every URL in scope that the latest run came to, however it ended, except what pages only load."""
