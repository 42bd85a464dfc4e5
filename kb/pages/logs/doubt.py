"""What a log leaves open, and the line of kb.toml that decides it."""

from dataclasses import dataclass

import orjson

from kb.base.encoding import well_formed


@dataclass(frozen=True)
class Doubt:
    line: int  # 0 if it is about no one line
    cause: str  # goes on from "line 7"
    setting: str
    cell: str = ""
    may_list: bool = False  # only a figure depends on it

    def message(self, path: str, may_quote: bool) -> str:
        cell = f" ({self.cell[:40]!r})" if self.cell and may_quote else ""
        where = f"{path}: line {self.line}" if self.line else path
        return f"{where}{cell} {self.cause}. {advice(path, self.setting)}"


def advice(path: str, setting: str) -> str:
    return f"In kb.toml, under [logs.{toml_key(path)}], set {setting}"


def toml_key(name: str) -> str:
    is_bare = name.isascii() and name.replace("_", "").replace("-", "").isalnum()
    return name if is_bare else orjson.dumps(well_formed(name)).decode()
