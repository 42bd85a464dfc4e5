"""A Slack export's layout: lists of people and conversations, and a folder of days for each conversation.

An Enterprise Grid export has the same again for each workspace, under `teams/`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from posixpath import basename, dirname, join
from unicodedata import normalize

from kb.base.encoding import decode
from kb.errors import FailsAs, KbError
from kb.notes.slack_messages import Fields, Message, person_name, read_message, render_thread

_PUBLIC = "channels.json"
_LISTS = (_PUBLIC, "groups.json", "mpims.json", "dms.json")
_PEOPLE = ("org_users.json", "users.json")
_ONLY_SLACKS = ("org_users.json", "mpims.json", "integration_logs.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MESSAGE_ID = re.compile(rb'"ts"\s*:\s*"\d{10}\.\d{6}"')


@dataclass
class Conversation:
    id: str  # which outlasts a new name
    title: str
    is_private: bool
    days: list[str]  # their files


@dataclass
class Day:
    date: str
    text: str
    messages: dict[str, float]  # by id: when each was last edited, or 0


def is_day(path: str) -> bool:
    return bool(_DAY.fullmatch(basename(path)))


def holds_messages(path: str, data: bytes) -> bool:
    return path.endswith(".json") and bool(_MESSAGE_ID.search(data))


def export_folders(paths: Collection[str]) -> set[str]:
    """Those among these files' folders that are the top of an export, or of a workspace in one."""
    with_days = {dirname(dirname(path)) for path in paths if is_day(path)}
    with_lists = {dirname(path) for path in paths if basename(path) in (_PUBLIC, "dms.json")}
    return (with_lists & with_days) | {dirname(path) for path in paths if basename(path) in _ONLY_SLACKS}


class Export:
    def __init__(self, place: str, paths: list[str], read: Callable[[str], bytes]) -> None:
        """`paths` are those of all its files, and `place` is the zip or folder that they start from."""
        self._place, self._paths, self._read = place, paths, read
        self._names = {"USLACKBOT": "Slackbot"}
        folders = export_folders(paths)
        self._top_files = [path for path in paths if dirname(path) in folders]  # an upload may have any name
        for path in self._top_files:
            if basename(path) in _PEOPLE:
                with self._rows(path) as people:
                    self._names |= {person["id"]: person_name(person) for person in people}
        self.conversations = self._conversations()
        # A private channel's name stays out of the public ones that mention it.
        self._names |= {
            each.id: "private" if each.is_private else each.title[1:] for each in self.conversations
        }

    def new_days(
        self, conversation: Conversation, known: Mapping[str, float], problems: list[str]
    ) -> Iterator[Day]:
        """Without the messages that are `known` as they stand. A thread stays with its first day."""
        messages = self._messages(conversation, problems)
        threads: dict[str, list[Message]] = defaultdict(list)
        for message in sorted(messages.values(), key=lambda message: float(message.ts)):
            if message.text and message.edited > known.get(f"{conversation.id}/{message.ts}", -1):
                threads[message.thread].append(message)
        days: dict[str, list[list[Message]]] = defaultdict(list)
        for thread in threads.values():
            days[thread[0].day].append(thread)
        matter = "---\nprivate: true\n---\n" if conversation.is_private else ""
        for date, own in days.items():
            body = "\n".join(render_thread(thread, messages.get(thread[0].thread)) for thread in own)
            edits = {f"{conversation.id}/{each.ts}": each.edited for thread in own for each in thread}
            yield Day(
                date, f"{matter}# Slack: {conversation.title}, {date} (times in UTC)\n\n{body}\n", edits
            )

    def _messages(self, conversation: Conversation, problems: list[str]) -> dict[str, Message]:
        """The last version of each."""
        found = []
        for path in conversation.days:
            try:
                with self._rows(path) as rows:
                    day = basename(path).removesuffix(".json")
                    found += [read_message(row, day, self._names) for row in rows]
            except KbError as error:
                problems.append(str(error))
        return {message.ts: message for message in sorted(found, key=lambda message: message.edited)}

    def _conversations(self) -> list[Conversation]:
        """Only what is listed as a public channel, and as nothing else, is public."""
        listed: dict[str, Conversation] = {}  # by folder
        lists = [path for path in self._top_files if basename(path) in _LISTS]
        for path in sorted(lists, key=lambda path: basename(path) != _PUBLIC):
            with self._rows(path) as rows:
                for row in rows:
                    folder = _comparable(join(dirname(path), row.get("name") or row["id"]))
                    is_private = basename(path) != _PUBLIC or bool(row.get("is_private"))
                    title = self._title(row, basename(path))
                    listed[folder] = Conversation(row.get("id") or row["name"], title, is_private, [])
        for path in sorted(filter(is_day, self._paths)):
            name = basename(dirname(path))
            unlisted = Conversation(name, name, True, [])
            listed.setdefault(_comparable(dirname(path)), unlisted).days.append(path)
        return list(listed.values())

    def _title(self, row: Fields, its_list: str) -> str:
        if its_list in ("dms.json", "mpims.json"):
            people = [self._names.get(member) or member for member in row.get("members") or ()]
            return f"DM of {', '.join(people) or row['id']}"
        return f"#{row['name']}"

    @contextmanager
    def _rows(self, path: str) -> Iterator[list[Fields]]:
        """A row of the wrong shape fails in the caller's block, and is reported for this file too."""
        file, advice = join(self._place, path), "Download the export again"
        with FailsAs(f"cannot read {file}", advice):
            data = self._read(path)
        try:
            yield json.loads(decode(data))  # orjson refuses the half emoji that ends some previews
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, OSError, RecursionError):
            raise KbError(f"{file} is not JSON as Slack exports it. {advice}") from None


def _comparable(folder: str) -> str:
    """macOS and some zip programs store a name in another Unicode form than the lists have."""
    return normalize("NFKC", folder)
