"""Where an old path still stands after a move: in code, prose, or a file that kb does not rewrite."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, unquote

from kb.base.names import file_stem, is_folder_page, without_suffix
from kb.write.moves.results import Mention

_MOST = 1000
_FILE_NAME = re.compile(r"(?<![\w./:%\[-])[\w.][\w./-]{0,200}\.[a-z]\w{1,4}\b")
_PATH_BEFORE = re.compile(r"[\w./%~-]*$")


def find_mentions(
    pages: str, texts: Iterable[tuple[str, str]], gone: Iterable[str], exists: Callable[[str], bool]
) -> list[Mention]:
    """`gone` has the old paths, those of folders with a slash. `exists` tells of a path after the move."""
    spellings = {
        form: path
        for path in gone
        for each in _spellings(path)
        for form in (each, quote(each, errors="replace"))
    }
    found: dict[tuple[str, int], Mention] = {}
    for source, text in texts:
        for spelling, old in spellings.items():
            for at in _places(text, spelling) if spelling in text and len(found) < _MOST else ():
                before = _PATH_BEFORE.search(text[max(0, at - 200) : at])
                written = unquote((before[0] if before else "") + spelling)
                if _may_mean(_readings(pages, source, written), written, old, exists):
                    line = text.count("\n", 0, at) + 1
                    found.setdefault((source, line), Mention(path=source, line=line, old=old))
    return [found[place] for place in sorted(found)]


def stranded_files(old: str, new: str, text: str, exists: Callable[[str], bool]) -> Iterator[Mention]:
    """Files that a moved page names from its old folder in some way that is no link, as in `cover: a.png`."""
    folders = posixpath.dirname(old), posixpath.dirname(new)
    for match in _FILE_NAME.finditer(text) if folders[0] != folders[1] else ():
        was, now = (posixpath.normpath(posixpath.join(folder, match[0])) for folder in folders)
        if exists(was) and not exists(now) and not exists(posixpath.normpath(match[0])):
            yield Mention(path=new, line=text.count("\n", 0, match.start()) + 1, old=was)


def _spellings(path: str) -> list[str]:
    """A bare name is only a word, unless it has its suffix."""
    if path.endswith("/"):
        return [path]
    spellings = [path, posixpath.basename(path)]
    if "/" in path:
        spellings.append(without_suffix(path))
    if not is_folder_page("/" + path):  # its address on a site
        spellings += [file_stem(path) + "/", file_stem(path) + ".html"]
    return spellings


def _places(text: str, spelling: str) -> Iterator[int]:
    end = "" if spelling.endswith("/") else r"(?![\w-]|\.(?!html)\w|/\w)"
    for number, match in enumerate(re.finditer(rf"(?<![\w-]){re.escape(spelling)}{end}", text)):
        if number == _MOST:
            return
        yield match.start()


def _readings(pages: str, source: str, written: str) -> list[str]:
    """From the file's own folder, and from the pages' folder."""
    bases = posixpath.dirname(f"{pages}/{source}"), pages
    return [posixpath.relpath(f"{base}/{written}", pages) for base in bases]


def _may_mean(readings: list[str], written: str, old: str, exists: Callable[[str], bool]) -> bool:
    bare = without_suffix(old.rstrip("/"))
    if bare in map(without_suffix, readings):
        return True
    if any(exists(path) or exists(path + ".md") for path in readings):
        return False
    if written != without_suffix(written) and old.endswith("/" + written):  # from a site's own folder
        return True
    if written.endswith(("/", ".html")) and not old.endswith("/"):  # its address on the site
        return (written.startswith(("/", "../")) and not written.startswith("//")) or (
            "/" in bare and bare in written
        )
    if written.startswith("//") and "/" not in bare:  # in a URL, so short a path is likely another's
        return False
    return ("/" + without_suffix(written.rstrip("/"))).endswith("/" + bare)
