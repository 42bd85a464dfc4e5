"""Slack's messages as Markdown, with names for ids and each thread together."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from kb.base.credentials import redacted
from kb.base.encoding import unix_text
from kb.base.escape import single_line
from kb.base.phrases import clip

Fields = dict[str, Any]  # an object of Slack's JSON

_NOISE = re.compile(r"(?:channel|group)_(?:join|leave)|bot_(?:add|remove)|tombstone|message_deleted")
_MARKUP = re.compile(r"<([^<>|\n]+)(?:\|([^<>]*))?>")
_EXPORT_TOKEN = re.compile(r"[?&](?:t|token)=xox[a-z][\w.%-]+")  # it opens all the workspace's files
_OPENING_BYTES = 120


@dataclass
class Message:
    ts: str  # when it was sent, which is also its id in its channel
    thread: str  # the `ts` of its thread's first message, or its own
    edited: float  # when, or 0
    day: str  # as the export files it
    sent: str
    author: str
    text: str  # empty for what is not worth reading


def read_message(fields: Fields, day: str, names: Mapping[str, str]) -> Message:
    """`names` are those of people and channels, by id."""
    ts, edited = fields["ts"], (fields.get("edited") or {}).get("ts", 0)
    if fields.get("subtype") in ("message_changed", "message_deleted"):  # a log's entry on another message
        fields = fields.get("original", {}) | fields | fields.get("message", {})
        original = fields.get("original", fields)
        ts, edited = fields.get("original_ts") or fields.get("deleted_ts") or original["ts"], ts
    thread = str(fields.get("thread_ts") or ts)
    _moment(thread)  # a bad one fails here, where its file is known
    parts = [] if _NOISE.fullmatch(fields.get("subtype") or "") else filter(None, _parts(fields))
    text = _plain("\n".join(dict.fromkeys(parts)), names)
    return Message(str(ts), thread, float(edited), day, _moment(ts), _author(fields, names), text)


def person_name(user: Fields) -> str:
    profile = user.get("profile") or {}
    name = user.get("real_name") or profile.get("real_name") or profile.get("display_name")
    return str(name or user.get("name") or "")


def render_thread(messages: list[Message], opening: Message | None) -> str:
    """They may be only the newer part of a thread, whose `opening` is then named if the export has it."""
    first = messages[0]
    if first.ts == first.thread:
        head, replies = _item(first, ""), messages[1:]
    else:
        head, replies = f"- In a thread from {_moment(first.thread)}", messages
        if opening and opening.text:  # cut after the check, which would not know half of a key
            words = clip(single_line(redacted(opening.text)), _OPENING_BYTES)
            head += f", which {opening.author} began with “{words}”"
        head += ":"
    return "\n".join([head, *(_item(reply, "  ") for reply in replies)])


def _item(message: Message, indent: str) -> str:
    """Its later lines are indented, so that none passes for another's message."""
    when = message.sent + (f", edited {_moment(message.edited)}" if message.edited else "")
    text = "\n" + message.text if message.text.startswith(("```", ">")) else " " + message.text
    return f"{indent}- **{message.author}** ({when}):" + re.sub(r"\n(?=.)", f"\n{indent}  ", text)


def _moment(ts: str | float) -> str:
    return datetime.fromtimestamp(float(ts), UTC).strftime("%Y-%m-%d %H:%M")


def _author(fields: Fields, names: Mapping[str, str]) -> str:
    user = fields.get("user") or (fields.get("comment") or {}).get("user") or ""
    guest = person_name(fields.get("user_profile") or {})
    bot = fields.get("username") or person_name(fields.get("bot_profile") or {})
    name = names.get(user) or guest or bot or user or fields.get("bot_id") or "unknown"
    return single_line(name) + (" [bot]" if fields.get("bot_id") else "")


def _parts(fields: Fields) -> Iterator[str | None]:
    yield fields.get("text")
    for block in fields.get("blocks") or ():
        if block.get("type") != "rich_text" or not fields.get("text"):  # else `text` says the same
            yield from _texts_in(block)
    for attachment in fields.get("attachments") or ():
        yield _quoted("\n".join(filter(None, _attachment_parts(attachment))))
    for file in fields.get("files") or ():
        title, link = file.get("title") or file.get("name") or "not in the export", file.get("permalink")
        yield f"File: <{link}|{title}>" if link else f"File: {title}"
        yield _quoted(file.get("plain_text") or file.get("preview") or "")


def _attachment_parts(attachment: Fields) -> list[str | None]:
    title, link = attachment.get("title"), attachment.get("title_link")
    if "from_url" in attachment and not attachment.get("is_msg_unfurl"):  # a web page's preview
        return [title or attachment.get("text")]
    parts = [
        attachment.get("pretext"),
        f"<{link}|{title}>" if title and link else title,
        attachment.get("text"),
        *(f"{field.get('title')}: {field.get('value')}" for field in attachment.get("fields") or ()),
        *_texts_in(attachment.get("blocks")),
    ]
    author = attachment.get("author_name")
    return [author and f"{author}:", *parts] if any(parts) else [attachment.get("fallback")]


def _texts_in(value: Any) -> Iterator[str]:
    """Of Block Kit's blocks, however they are nested."""
    if isinstance(value, list):
        for each in value:
            yield from _texts_in(each)
    elif isinstance(value, dict) and value.get("type") == "rich_text_section":
        yield "".join(map(_as_markup, value["elements"]))
    elif isinstance(value, dict) and isinstance(value.get("text"), str):
        yield value["text"]
    elif isinstance(value, dict) and value.get("type") != "actions":
        yield from _texts_in(list(value.values()))


def _as_markup(element: Fields) -> str:
    for key, mark in (("url", ""), ("user_id", "@"), ("channel_id", "#")):
        if key in element:
            return f"<{mark}{element[key]}|{element.get('text', '')}>"
    return str(element.get("text", ""))


def _quoted(text: str) -> str:
    return re.sub(r"(?m)^", "> ", text) if text else ""


def _plain(text: str, names: Mapping[str, str]) -> str:
    def spelled(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:])
        if target[0] == "!":  # everyone, a group of people, or a date
            return label or "@" + target[1:].removeprefix("subteam^")
        if ":" not in target:
            return match[0]
        if not label or label in (target, target.partition(":")[2].removeprefix("//")):
            return label or target  # as it was typed, or a password before an @ would pass for an address
        return f"[{label}]({target})"

    text = _MARKUP.sub(spelled, unix_text(text))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")  # Slack escapes no others
    return _EXPORT_TOKEN.sub("", text).strip()
