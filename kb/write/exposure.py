"""Who would see more after a change than before it. Each finding is a sentence."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from kb.base.config import Config, find_wiki
from kb.base.credentials import find_credentials, new_credential, redacted
from kb.base.encoding import decode
from kb.base.files import MIB, read_start
from kb.base.names import is_skipped_folder
from kb.base.places import SETTINGS_FILE, checkout_of, is_under, nearest_with
from kb.pages.body import hidden_spans, public_text
from kb.pages.copies import is_copy
from kb.pages.history import wiki_repo
from kb.pages.parse import parse_page
from kb.pages.scan import is_page_name
from kb.results import Page
from kb.search.visibility import PUBLIC, Visibility
from kb.write.commit import committed_text, kept_out_of_git, tracked_files, uncommitted_files
from kb.write.staging import Staging
from kb.write.steps import content_of

_DELIMITER = re.compile(r"\n|<!--|-->|%%|\{ ?/\*|\*/ *\}|^#+")


class Exposure:
    def __init__(self, staging: Staging) -> None:
        self._staging, self._config = staging, staging.config
        self._reader = staging.reader.unrestricted()
        self._moved = staging.change.destinations()
        # Where the text of each file that is there now ends up.
        self._goals = {
            path: goal
            for path in staging.change.files
            if os.path.lexists(self._config.file(path))
            and staging.exists(goal := self._moved.get(path, path))
        }

    def findings(self) -> list[str]:
        copies = dict.fromkeys(self.copies().values())
        return [*self._new_in_git(), *copies, *self._audiences(), *self._comments(), *self._keys()]

    def copies(self) -> dict[str, str]:
        """The findings on new copies of hidden files, by the copy's path."""
        sources, private = self._staging.copies, self._staging.private_copies
        why_hidden = cache(_why_hidden)  # many may come from one archive
        whys = {
            path: "holds private messages" if path in private else why_hidden(sources[path])
            for path in sources
        }
        files = {path: private.get(path, [path]) for path in sources if whys[path]}
        committed = (
            {file for own in files.values() for file in own} if files and wiki_repo(self._config) else set()
        )
        committed -= kept_out_of_git(self._config, list(committed))
        found = {}
        for path, source in sources.items():
            if committed.intersection(files.get(path, ())):
                found[path] = f"commit a copy of {source}, which {whys[path]}"
            elif copy := self._pages_after.get(path):
                original = self._reader.page_at(os.path.relpath(source, self._config.pages))
                if original or whys[path]:
                    gained = self._after.audiences(copy)
                    if gained := gained - self._before.audiences(original) if original else gained & {PUBLIC}:
                        found[path] = f"show a copy of {source} to {_listed(gained)}"
        return found

    def _new_in_git(self) -> Iterator[str]:
        hidden = kept_out_of_git(self._config, list(self._moved))
        still_hidden = kept_out_of_git(self._config, [self._moved[path] for path in hidden], self._moved)
        for path in sorted(hidden):
            if self._moved[path] not in still_hidden:
                yield f"let {path}, which git ignores, into git as {self._moved[path]}"

    def _audiences(self) -> Iterator[str]:
        """Of the pages in the change, and of those that one of them held back."""
        pages = {path: page for path in self._goals if (page := self._reader.page_at(path))}
        if not self._moved and all(
            _marks(page) == _marks(self._pages_after[at]) for at, page in pages.items()
        ):
            return
        pages |= {page.path: page for page in self._before.hidden_but_for(self._after)}
        for path, page in pages.items():
            goal = self._goals.get(path, path)
            gained = self._after.audiences(self._pages_after.get(goal) or page) - self._before.audiences(page)
            if gained and (asked := self._staging.asked_for.get(path)):
                meant = self._parsed(path, asked.text)
                gained -= Visibility(self._reader, {path: meant}).audiences(meant)
            if gained:
                name = f"the private page {path}" if page.private else path
                name = name if self._staging.reader.page_at(path) else "a page outside your limits"
                yield f"show {name} to {_listed(gained)}" + (f", in {goal}" if goal != path else "")

    def _comments(self) -> Iterator[str]:
        by_goal: dict[str, dict[str, str]] = {}
        for path, goal in self._goals.items():
            if (page := self._pages_after.get(goal)) and not page.private:
                by_goal.setdefault(goal, {})[path] = self._text_before(path)
        for goal, before in by_goal.items():
            after = self._text_after(goal)
            if _reveals(self._config, before, goal, after, self._staging.reader.is_public):
                yield f"turn a comment or other hidden text of {goal} into text that readers see"

    def _keys(self) -> Iterator[str]:
        """The commit takes in what was changed by hand, and runs no hook that would stop it."""
        change = self._staging.change
        committed = set(change.files_to_commit)
        for path in uncommitted_files(self._config, [path for path in self._goals if path in committed]):
            goal, before = self._goals[path], self._text_before(path)
            if goal in self._pages_after:
                after = self._text_after(goal)
            elif goal != path and not tracked_files(self._config, [path]):
                continue  # such an attachment stays out of the commit
            else:
                after = before
            kept = [each for each in find_credentials(before) if before[each.start : each.end] in after]
            if kept and (found := new_credential(before, committed_text(self._config, path), kept)):
                line = before.count("\n", 0, found.start) + 1
                yield f"commit what looks like a credential ({found.kind}), from {path}:{line}"

    def _text_before(self, path: str) -> str:
        return decode(content_of(os.path.realpath(self._config.file(path))) or b"")

    def _text_after(self, path: str) -> str:
        return decode(self._staging.stored(path) or b"")

    def _parsed(self, path: str, text: str) -> Page:
        page = parse_page(self._config, path, text).page
        page.copy = is_copy(self._config, path, text)
        return page

    @cached_property
    def _pages_after(self) -> dict[str, Page]:
        staging, pages = self._staging, {}
        for path in filter(staging.exists, staging.change.files):
            *folders, name = path.split("/")
            if is_page_name(name) and not any(map(is_skipped_folder, folders)):
                pages[path] = self._parsed(path, self._text_after(path))
        return pages

    @cached_property
    def _before(self) -> Visibility:
        return Visibility(self._reader)

    @cached_property
    def _after(self) -> Visibility:
        return Visibility(self._reader, dict.fromkeys(self._moved) | self._pages_after, self._moved)


def _reveals(config: Config, before: dict[str, str], path: str, after: str, keys: bool) -> bool:
    """Whether a line of a comment, or with `keys` a credential, comes out of hiding. `before` is by path."""

    def hidden(path: str, text: str) -> Counter[str]:
        spans = hidden_spans(config.dialect, path, text, keys)
        return Counter(part.strip() for start, end in spans for part in _DELIMITER.split(text[start:end]))

    def shown(path: str, text: str) -> str:
        public = public_text(config.dialect, path, text)
        return redacted(public) if keys else public

    was_hidden = sum((hidden(*each) for each in before.items()), Counter[str]())
    lost = [part for part in was_hidden and was_hidden - hidden(path, after) if any(map(str.isalnum, part))]
    if not lost:
        return False
    old, new = "\n".join(shown(*each) for each in before.items()), shown(path, after)
    return any(new.count(part) > old.count(part) for part in lost)


def _marks(page: Page) -> object:
    """All in a page's own text that bears on who sees it, or others."""
    lists = tuple(page.public_days), list(map(tuple, page.hides)), list(page.overrules)
    return page.private, page.draft, page.copy, page.generated, lists


def _why_hidden(file: str) -> str | None:
    """By the wiki or checkout that the file lies in, whichever that is."""
    folder = os.path.dirname(file)
    config = find_wiki(nearest_with(SETTINGS_FILE, folder) or checkout_of(folder) or folder)
    path = os.path.relpath(file, config.pages)
    text = decode(read_start(file, MIB)[0]) if is_page_name(os.path.basename(file)) else ""
    if parse_page(config, path, text).page.private:
        return "is private"
    # A home folder in git may ignore whatever it does not list, which says nothing of one file.
    asked = [path, "\2"] if is_under(file, config.root) else []
    return "git ignores" if kept_out_of_git(config, asked) == {path} else None


def _listed(audiences: frozenset[str]) -> str:
    return " and ".join(sorted(audiences))
