"""Failures that a caller can act on. Each message names the cause and the next step."""

from __future__ import annotations

from kb.light_typing import Literal, TypeAlias

RefusalReason: TypeAlias = """Literal[
    "ambiguous", "changed", "empty", "exists", "front-matter", "generated", "git", "leased", "link",
    "name", "no-match", "placeholder", "private", "run", "secret", "shrink", "symlink", "unclosed",
]"""


class KbError(Exception):
    """Misuse or a fault."""

    exit_code = 2

    def details(self) -> dict[str, object]:
        """Fields for `--json`, beside the message."""
        return {}


class NoWiki(KbError):
    """None was found, and a repo's docs cannot stand in for one."""


class SettingsError(KbError):
    """kb.toml or the user's config.toml cannot be used."""


class NoAnswer(KbError):
    """The request was sound, but what it names is not there."""

    exit_code = 1


class PageNotFound(NoAnswer):
    def __init__(self, name: str, suggestions: list[str], remark: str = "") -> None:
        self.name = name
        self.suggestions = suggestions
        listing = "".join(f"\n  {path}" for path in suggestions)
        advice = f"Did you mean:{listing}" if suggestions else "Search instead: kb WORDS"
        super().__init__(f"no page is named {name!r}. {remark}{advice}")

    def details(self) -> dict[str, object]:
        return {"suggestions": self.suggestions}


class AmbiguousName(NoAnswer):
    def __init__(self, name: str, candidates: list[str]) -> None:
        self.name = name
        self.candidates = candidates
        listing = "".join(f"\n  {path}" for path in candidates[:20])
        more = f"\n  and {len(candidates) - 20} more" if len(candidates) > 20 else ""
        super().__init__(f"several pages are named {name!r}. Give one of these paths:{listing}{more}")

    def details(self) -> dict[str, object]:
        return {"candidates": self.candidates}


class IndexBehind(KbError):
    """A page changed after it was indexed. `Wiki` checks the files and tries again."""


class IndexDamaged(KbError):
    """The cache cannot be read. `Wiki` rebuilds it and tries again."""

    def __init__(self, cause: object) -> None:
        self.cause = str(cause)
        super().__init__(f"the index is damaged ({cause}). Run: kb index --rebuild")


class Refused(KbError):
    """A guard stopped a change, and nothing was written. `reason` is a fixed word for programs."""

    def __init__(self, reason: RefusalReason, message: str) -> None:
        self.reason = reason
        super().__init__(message)

    def details(self) -> dict[str, object]:
        return {"refused": self.reason}


class FailsAs:
    """Within `with FailsAs("cannot read x", "Check the path")`, an OSError becomes a KbError."""

    def __init__(self, failure: str, advice: str, kind: type[KbError] = KbError) -> None:
        self._failure, self._advice, self._kind = failure, advice, kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise self._kind(f"{self._failure}: {error.strerror}. {self._advice}") from None
