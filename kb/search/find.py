"""A name to exactly one page, or to an error that says what to type instead."""

from kb.base.names import bare_name, without_suffix
from kb.errors import AmbiguousName, PageNotFound
from kb.index.reader import Reader
from kb.search.query import ParsedQuery, check_query
from kb.search.resolve import Match, follow_redirects, locate, locate_with_records


def find_page(reader: Reader, name: str, *, or_record: bool = False) -> tuple[Match, str | None]:
    """The page, and the heading if the name was `NAME#Heading`."""
    check_query(name)
    matches, heading = (locate_with_records if or_record else locate)(reader, name)
    if len(matches) > 1:
        raise AmbiguousName(name, [match.page.path for match in matches])
    if not matches:
        is_broken = reader.redirects()[1] or (not reader.is_restricted and follow_redirects(reader, name)[1])
        remark = "A redirect is broken; `kb doctor` says how. " if is_broken else ""
        remark += "".join(f"{problem}\n" for problem in reader.unfollowed[:1])
        raise PageNotFound(name, suggest(reader, name), remark)
    return matches[0], heading


def suggest(reader: Reader, name: str, limit: int = 3) -> list[str]:
    """The paths of the pages that an unknown name most likely meant."""
    from kb.search.ranking import Ranking
    from kb.search.retrieve import Source

    query = ParsedQuery(reader, without_suffix(bare_name(name)))
    return [
        page.path for page in Ranking(query, [Source(reader, reader.without_records())], limit).pages[:limit]
    ]
