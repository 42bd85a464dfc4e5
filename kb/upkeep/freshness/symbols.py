"""Which of the symbols, options and settings that pages name went from the code, in any language."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from kb.upkeep.freshness.definitions import definitions, spellings, words_in
from kb.upkeep.freshness.history import CODE, History, Removal

_SYMBOL = re.compile(r"(?:[\w$-]+(?:\.|::|#))*[$.]?([A-Za-z_][\w-]{2,})|(--[a-z][\w-]+)", re.ASCII)
# Five words in a row, as in a docstring or a message, but not as in `from a import b as c`.
_SENTENCE = re.compile(r"(?<![\w`'.-])(?:[\w`'-][\w`'.-]*+(?:\(\)`*)?[,:]? ){4,}[\w`'-]+")
_STATEMENT = re.compile(r"\s*(?:from|import|export|use|if|elif|return|for|while|assert|with|pub)\b")
_SMALL_HUNK = 4  # lines
_ALIKE = 0.7


def gone_symbols(history: History, names: set[str]) -> dict[str, Removal]:
    """Those whose definition a commit removed, and that the code no longer uses."""
    symbols = {name: found[1] or found[2] for name in names if (found := _SYMBOL.fullmatch(name))}
    wanted = set(symbols.values()) - {"--help", "--version"}  # libraries provide those
    removed = _removed_definitions(history, wanted) if wanted else {}
    gone = removed.keys() - _in_use(history, set(removed))

    def now(symbol: str | None) -> str | None:
        for _ in gone:  # it may have been renamed again, even in a circle
            if symbol not in gone:
                break
            symbol = removed[symbol][1]
        return None if symbol in gone else symbol

    return {name: (removed[symbol][0], now(symbol)) for name, symbol in symbols.items() if symbol in gone}


def _removed_definitions(history: History, symbols: set[str]) -> dict[str, Removal]:
    """Also of the names that took their places."""
    removed: dict[str, Removal] = {}
    wanted, spelled = set(symbols), _spellings(symbols)
    for commit, hunks in history.patches(CODE):
        words = [words_in("\n".join(hunk.removed)) for hunk in hunks]
        had, found = set[str]().union(*words), dict[str, str | None]()
        for hunk in (hunk for hunk, own in zip(hunks, words, strict=True) if not spelled.isdisjoint(own)):
            lost = {
                name: lead for name, lead in definitions(hunk.removed, hunk.above, spelled) if name in wanted
            }
            added = dict(definitions(hunk.added, hunk.above)) if lost else {}
            is_small = max(len(hunk.removed), len(hunk.added)) <= _SMALL_HUNK
            for name in (name for name in lost if name not in added and not found.get(name)):
                alike = (each for each, lead in added.items() if lead == lost[name])
                fresh = [each for each in alike if had.isdisjoint(spellings(each))]
                found[name] = _successor(name, fresh, is_small)
        removed |= {name: (commit, successor) for name, successor in found.items()}
        wanted.update(filter(None, found.values()))
        spelled |= _spellings(filter(None, found.values()))
    return removed


def _spellings(symbols: Iterable[str]) -> set[str]:
    return {spelling for symbol in symbols for spelling in spellings(symbol)}


def _in_use(history: History, symbols: set[str]) -> set[str]:
    """Those that the code defines, or has outside its comments and sentences."""
    lines = history.lines_with(_spellings(symbols), "-w")
    code = (line if _STATEMENT.match(line) else _SENTENCE.sub(" ", line) for line in lines)
    used = symbols & words_in("\n".join(code))
    return used | {
        name for name, _ in definitions([line[:500] for line in lines], [], _spellings(symbols - used))
    }


def _successor(old: str, candidates: list[str], is_small: bool) -> str | None:
    """In a small change the body stayed, so the one new name is it. In a large one, it must be alike."""
    if is_small and len(candidates) == 1:
        return candidates[0]
    likeness, new = max(
        ((SequenceMatcher(None, old, new).ratio(), new) for new in candidates), default=(0, None)
    )
    return new if likeness >= _ALIKE else None
