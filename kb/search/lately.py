"""A question about what has changed lately. Commits answer that, and no page with those words does."""

from kb.base.names import fold
from kb.base.phrases import shell_word
from kb.base.wiki_names import command_for
from kb.index.reader import Reader
from kb.results import Page, is_project
from kb.search.resolve import best_matches

_CHANGE = frozenset(
    "changed changes changing happened happening updated updates new commits activity".split()
)
_RECENT = frozenset(
    """lately recently recent latest newest today yesterday days week weeks month
    monday tuesday wednesday thursday friday saturday sunday""".split()
)
_FILLER = frozenset(
    """what whats s is has have was been any anything did show list me the in on to for of with at about here
    my our few going last past this since wiki pages project repo""".split()
)


def where_changes_are(readers: list[Reader], text: str) -> tuple[str, str] | None:
    """The page's name that the question holds, or an empty one, and the commands that answer it."""
    words = [word for word in text.replace("’", "'").replace("'", " ").split() if word.strip("?.!,")]
    plain = [word.strip("?.!,").lower() for word in words]
    if _CHANGE.isdisjoint(plain) or (_RECENT.isdisjoint(plain) and plain[0] not in ("what", "whats")):
        return None
    is_name = [each not in _CHANGE | _RECENT | _FILLER for each in plain]
    name = " ".join(word.strip("?!,") for word, own in zip(words, is_name, strict=True) if own)
    wiki = next((each for each in readers if not each.config.is_checkout), None)
    repos = [each.config.root for each in readers if each.config.is_checkout and "wiki" not in plain]
    commands = []
    if not name:
        commands += [_in_wiki(wiki, "")] if wiki and {"repo", "project"}.isdisjoint(plain) else []
    elif wiki and (page := _project_named(wiki, name)):
        repos = [wiki.config.repo_path(repo) for repo in page.repos if "://" not in repo]
        commands.append(_in_wiki(wiki, page.path))
    elif fold(name) in [fold(repo.rpartition("/")[2]) for repo in repos]:
        name = ""
    else:
        return None
    commands = [f"git -C {shell_word(repo)} log --oneline --since=14.days" for repo in repos] + commands
    return (name, "\n  ".join(["For what changed lately, run:", *commands])) if commands else None


def _project_named(wiki: Reader, name: str) -> Page | None:
    pages = [match.page for match in best_matches(wiki, name)]
    return pages[0] if len(pages) == 1 and (pages[0].repos or is_project(pages[0])) else None


def _in_wiki(reader: Reader, path: str) -> str:
    """A limited caller gets no history."""
    kb = command_for(reader.config.root, reader.config.cwd)
    if reader.is_restricted:
        return f"{kb} list --since 14d{reader.limit_options}"
    return " ".join(filter(None, [kb, "log", path and shell_word(path), "--since 14d"]))
