"""Look things up in a Markdown wiki: `Wiki(path).search("words")` and `.get("name")`."""

from kb.errors import AmbiguousName, KbError, PageNotFound
from kb.records import Excerpt, Hit, SearchResult
from kb.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.wiki.whole import Wiki
else:

    def __getattr__(name):
        # On first use, because the command's lookups need only a part of it.
        if name != "Wiki":
            raise AttributeError(f"module 'kb' has no attribute {name!r}")
        from kb.wiki.whole import Wiki

        return Wiki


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
