"""What the text of a query tells before SQLite has seen it."""

import re
from itertools import pairwise

from kb.base.encoding import well_formed

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]]*+\]?|\w+|[!<>=]+|\S""",
    re.DOTALL,
)
_AGGREGATES = {"count", "sum", "total", "avg", "min", "max", "group_concat", "string_agg", "over"}
_CLAUSES = {"select", "from", "where", "group", "having", "order", "limit", "window"}
_MATCHING = {"=", "==", "!=", "<>", "is", "in", "like", "glob", "isnull", "notnull"}


def quoted(name: str) -> str:
    return '"' + well_formed(name).replace('"', '""').replace("\0", " ") + '"'


def as_written(name: str) -> str:
    """In a query."""
    return name if name.isidentifier() else quoted(name)


def _bare(token: str) -> str:
    quote = token[0]
    return token[1:-1].replace(quote * 2, quote) if quote in '"`[' and len(token) > 1 else token


class Query:
    def __init__(self, text: str) -> None:
        self.text, self._lower = text, text.lower()
        tokens = [token for token in _TOKEN.findall(self._lower) if not token.startswith(("--", "/*"))]
        self._words = list(map(_bare, tokens))
        self._pairs = set(pairwise(tokens))

    @property
    def strict(self) -> str:
        """With names in backticks. In double quotes, SQLite would take an unknown one for a text."""

        def backticked(token: re.Match[str]) -> str:
            is_name = token[0][0] == '"' and len(token[0]) > 1
            return "`" + _bare(token[0]).replace("`", "``") + "`" if is_name else token[0]

        return _TOKEN.sub(backticked, self.text)

    def mentions(self, name: str) -> bool:
        return quoted(name)[1:-1].lower() in self._lower or name.lower() in self._words

    @property
    def reads_schema(self) -> bool:
        return "sqlite_" in self._lower or "table_info" in self._lower

    @property
    def takes_every_column(self) -> bool:
        return (
            self.reads_schema or "natural" in self._words or bool({("*", ","), ("*", "from")} & self._pairs)
        )

    def joins_on(self, table: str, column: str) -> bool:
        """By USING or NATURAL, of whose columns SQLite's authorizer is not told."""
        has_names = table.lower() in self._words and (not column or column.lower() in self._words)
        return (has_names and "using" in self._words) or (
            table.lower() in self._words and "natural" in self._words
        )

    @property
    def gives_figure(self) -> bool:
        """A count, a sum or a first place, any of which a missing row would change unseen."""
        is_ranking = ("order", "by") in self._pairs and "limit" in self._words
        return is_ranking or any((name, "(") in self._pairs for name in _AGGREGATES)

    def sums(self, column: str) -> bool:
        call = rf"\b(?:sum|avg|total) \( (?:\S+ \. )?{re.escape(column.lower())} \)"
        return bool(re.search(call, " ".join(self._words)))

    def computes_with(self, column: str) -> bool:
        """Whether it does more than list, count, group or match its values."""
        words, name = ["", *self._words, ""], column.lower()
        clause, depth = "", 0
        for place, word in enumerate(self._words, 1):
            before, after = words[place - 1], words[place + 1]
            depth += (word == "(") - (word == ")")
            clause = word if word in _CLAUSES and word != name and not depth else clause
            is_item = before in ("select", "distinct", "by", ",") and not depth
            if clause == "order" and is_item and word.isdecimal():  # it may stand for the column
                return True
            is_listed = is_item and clause in ("select", "group") and after in (",", ";", "", *_CLAUSES)
            is_counted = after == ")" and words[place - 2 - (before == "distinct")] == "count"
            if word == name and not (is_listed or is_counted or after in _MATCHING):
                return True
        return "with" in words and self.takes_every_column  # it may give the column another name
