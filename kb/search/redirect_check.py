"""What is wrong with the redirects file, for `kb doctor` and `kb lint`."""

from kb.index.reader import Reader
from kb.search.resolve import follow_redirects


def redirect_problems(reader: Reader) -> list[tuple[str | None, str]]:
    """Each problem with the old name that it concerns, or None where it is the file's."""
    pairs, broken = reader.redirects()
    problems: list[tuple[str | None, str]] = [(None, message) for message in broken]
    for old in dict.fromkeys(old for old, _ in pairs):
        matches, reason = follow_redirects(reader, old)
        if len(matches) > 1:
            reason = f"leads to several pages: {', '.join(match.page.path for match in matches[:5])}"
        if reason:
            problems.append((old, f"{old!r} {reason}"))
    return problems
