"""Look things up in a Markdown wiki: `Wiki(path).search("words")` and `.get("name")`."""

from kb.errors import AmbiguousName, KbError, PageNotFound
from kb.records import Excerpt, Hit, SearchResult
from kb.version import __version__
from kb.wiki import Wiki

__all__ = [
    "AmbiguousName",
    "Excerpt",
    "Hit",
    "KbError",
    "PageNotFound",
    "SearchResult",
    "Wiki",
    "__version__",
]
