"""What a headless agent has said, called and been denied, read from each one's JSON events."""

from collections import deque
from collections.abc import Callable
from typing import Any

import orjson

Event = dict[str, Any]
_LINES_KEPT = 200  # more than a closing report has


class Transcript:
    def __init__(self, report: Callable[[str], None], reader: "EventReader | None") -> None:
        self._report, self._reader = report, reader
        self.said: deque[str] = deque(maxlen=_LINES_KEPT)
        self.denied: list[str] = []
        self.calls: dict[str, str] = {}  # by id, where a result does not repeat its call
        self.begun = ""  # a message that comes in pieces

    def hear(self, line: str) -> None:
        """A line that is no event is taken as it is."""
        if not self._reader:
            return self.say(line)
        try:
            self._reader(orjson.loads(line), self)
        except (ValueError, KeyError, TypeError, AttributeError, StopIteration):
            self.say(line)
        return None

    def say(self, text: str) -> None:
        self.said.extend(filter(None, map(str.strip, text.splitlines())))
        self._report(text)

    def end_message(self) -> None:
        if self.begun:
            text, self.begun = self.begun, ""
            self.say(text)

    def call(self, call: str) -> None:
        self._report(f"$ {call}")

    def deny(self, call: str) -> None:
        self.denied.append(call)
        self._report(f"Denied: {call}")


EventReader = Callable[[Event, Transcript], None]


def _call(tool: str, arguments: Event) -> str:
    return str(arguments.get("command") or " ".join([tool, *map(str, arguments.values())])[:200])


def read_claude(event: Event, transcript: Transcript) -> None:
    """It exits 0 after a denial, and lists them all in its last event."""
    for part in event["message"]["content"] if event["type"] == "assistant" else ():
        if part["type"] == "text" and part["text"]:
            transcript.say(part["text"])
        elif part["type"] == "tool_use":
            transcript.call(_call(part["name"], part["input"]))
    if event["type"] == "result":
        for denial in event.get("permission_denials") or ():
            transcript.deny(_call(denial["tool_name"], denial.get("tool_input") or {}))
        if (words := event.get("result")) and (event.get("is_error") or not transcript.said):
            transcript.say(words)


def read_cursor(event: Event, transcript: Transcript) -> None:
    """Its messages are as Claude Code's."""
    read_claude(event, transcript)
    if (event["type"], event.get("subtype")) == ("tool_call", "completed"):
        tool, call = next(item for item in event["tool_call"].items() if isinstance(item[1], dict))
        denial = next((why for name, why in call["result"].items() if name.endswith(_CURSOR_DENIALS)), None)
        (transcript.deny if denial else transcript.call)(_call(tool, call.get("args") or denial or {}))


_CURSOR_DENIALS = ("rejected", "Denied")


def read_codex(event: Event, transcript: Transcript) -> None:
    """What its sandbox refuses is a command that failed, like any other."""
    item = event["item"] if event["type"] == "item.completed" else event
    if item["type"] in ("agent_message", "error"):
        transcript.say(item.get("text") or item["message"])
    elif item["type"] == "command_execution":
        (transcript.deny if item["status"] == "declined" else transcript.call)(item["command"])


def read_gemini(event: Event, transcript: Transcript) -> None:
    if (event["type"], event.get("role")) == ("message", "assistant"):
        transcript.begun += event["content"]
        return
    transcript.end_message()
    error = event.get("error") or {}
    if event["type"] == "tool_use":
        call = transcript.calls[event["tool_id"]] = _call(event["tool_name"], event["parameters"])
        transcript.call(call)
    elif error.get("type") in ("policy_violation", "tool_not_registered"):  # it hides a tool that is denied
        transcript.deny(transcript.calls[event["tool_id"]])
    elif event["type"] == "error" or (event["type"] == "result" and error):
        transcript.say((error or event)["message"])


def read_opencode(event: Event, transcript: Transcript) -> None:
    if event["type"] == "text":
        transcript.say(event["part"]["text"])
    elif event["type"] == "error":
        transcript.say(event["error"].get("data", event["error"])["message"])
    elif event["type"] == "tool_use":
        state = event["part"]["state"]
        is_denied = state.get("error", "").startswith(_OPENCODE_DENIALS)
        (transcript.deny if is_denied else transcript.call)(_call(event["part"]["tool"], state["input"]))


_OPENCODE_DENIALS = ("Permission denied: ", "The user has specified a rule", "The user rejected permission")
