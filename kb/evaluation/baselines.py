"""The programs that kb replaces, really run on the same pages and lookups."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable
from time import perf_counter

import orjson

from kb.base.encoding import well_formed
from kb.base.names import PAGE_SUFFIXES, RST, fold
from kb.base.phrases import clip
from kb.base.programs import Finished, run_program
from kb.errors import KbError
from kb.evaluation.answers import Answer
from kb.evaluation.metrics import DEPTH, SHOWN, spread
from kb.evaluation.results import Baseline
from kb.evaluation.scoring import Outcome, output_bytes, score, score_answers
from kb.evaluation.sets import LookupSet
from kb.index.reader import Reader

UNMEASURED = "qmd's hybrid mode (`qmd query`) needs its own language models, and is unmeasured."

_TIMEOUT_SECONDS = 600
_RG_FLAGS = ["--no-config", "--no-ignore", "--no-messages", "--follow", "-iF"]
_PAGE_GLOB = "*.{" + ",".join(suffix[1:] for suffix in (*PAGE_SUFFIXES, RST)) + "}"


class Program:
    """One baseline. Whatever goes wrong makes it "not run": a fault must never read as a low score."""

    name: str
    command: str
    source: str

    def __init__(self, reader: Reader, scratch: str) -> None:
        self.folder = reader.config.pages
        self.paths = {page.path for page in reader.pages()}
        self.is_stop_word = reader.tokenizer.is_stop_word
        self.scratch = scratch
        self.version: str | None = None

    def measure(self, lookup_set: LookupSet, answers: Iterable[Answer]) -> tuple[Baseline, list[Outcome]]:
        outcomes = []
        try:
            self.version = self.version or self._prepare()
            for answer in answers:
                query = " ".join(well_formed(answer.lookup.query).replace("\0", " ").split())
                started = perf_counter()
                ranked = [path for path in self._search(query) if path in self.paths][:DEPTH]
                milliseconds = (perf_counter() - started) * 1000
                printed = self._printed(query, ranked[:SHOWN]) if lookup_set.has_questions else None
                outcomes.append(
                    Outcome(answer, ranked, milliseconds, False, printed, "medium" if ranked else "low")
                )
        except KbError as reason:
            return Baseline(name=self.name, not_run=str(reason)), []
        scores, latency = score(outcomes), spread(outcome.milliseconds for outcome in outcomes)
        baseline = Baseline(name=self.name, version=self.version, scores=scores, latency_ms=latency)
        baseline.answers, baseline.output_bytes = score_answers(lookup_set, outcomes), output_bytes(outcomes)
        return baseline, outcomes

    def _prepare(self) -> str:
        if version := self._run(["--version"]).strip():
            return version.partition("\n")[0]
        raise KbError(f"{self.command} --version printed nothing. Install {self.source}")

    def _search(self, query: str) -> list[str]:
        raise NotImplementedError

    def _printed(self, query: str, best: list[str]) -> str:
        """What its user would read."""
        raise NotImplementedError

    def _environment(self) -> dict[str, str]:
        return dict(os.environ)

    def _failed(self, done: Finished) -> bool:
        return done.returncode != 0

    def _run(self, arguments: list[str]) -> str:
        executable = shutil.which(self.command)
        if not executable:
            raise KbError(f"{self.command} is not on PATH. Install {self.source}")
        command, environment = [os.path.abspath(executable), *arguments], self._environment()
        # Not in the wiki, where a checked-in .qmd folder could name commands to run.
        done = run_program(command, timeout=_TIMEOUT_SECONDS, cwd=self.scratch, env=environment)
        if self._failed(done):
            # Once searches have begun, its message could quote a held-out query.
            said = "" if self.version else clip(" ".join(os.fsdecode(done.stderr).split()), 200)
            detail = f" ({said})" if said else ""
            raise KbError(f"{self.command} exited with {done.returncode}{detail}. It needs {self.source}")
        return os.fsdecode(done.stdout)


class RgPhrase(Program):
    """The words as one string; pages with the most matching lines first."""

    name, command, source = "rg-phrase", "rg", "ripgrep"

    def _search(self, query: str) -> list[str]:
        lines = self._matching_lines(query)
        return sorted(lines, key=lambda path: (-lines[path], path))

    def _failed(self, done: Finished) -> bool:
        # 1 is no match. 2 with no message is a broken symlink or an unreadable file, which kb skips too.
        return done.returncode not in (0, 1, 2) or bool(done.returncode and done.stderr)

    def _printed(self, query: str, best: list[str]) -> str:
        patterns = [part for pattern in self._patterns(query) for part in ("-e", pattern)]
        found = [self._run([*_RG_FLAGS, "-n", *patterns, f"{self.folder}/{path}"]) for path in best]
        return "".join(f"{path}\n{lines}\n" for path, lines in zip(best, found, strict=True))

    def _patterns(self, query: str) -> list[str]:
        return [query]

    def _matching_lines(self, text: str) -> dict[str, int]:
        printed = self._run([*_RG_FLAGS, "--null", "--count", "--iglob", _PAGE_GLOB, "-e", text, self.folder])
        found = re.findall(r"([^\0]*)\0(\d+)\n", printed)
        return {file.removeprefix(self.folder + "/"): int(count) for file, count in found}


class RgWords(RgPhrase):
    """One rg a word, stop words left out; pages with the most words first, then the most lines."""

    name = "rg-words"

    def _search(self, query: str) -> list[str]:
        words: Counter[str] = Counter()
        lines: Counter[str] = Counter()
        for word in self._patterns(query):
            found = self._matching_lines(word)
            words.update(found.keys())
            lines.update(found)
        return sorted(words, key=lambda path: (-words[path], -lines[path], path))

    def _patterns(self, query: str) -> list[str]:
        typed = [word.strip("?,.!\"'") or word for word in query.lower().split()]
        return list(dict.fromkeys([word for word in typed if not self.is_stop_word(word)] or typed))


class QmdSearch(Program):
    """qmd's keyword search, with a home, settings and an index of its own."""

    name, command, source = "qmd-search", "qmd", "npm's @tobilu/qmd, on Node 22 or later"

    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "QMD_"))}
        index = os.path.join(self.scratch, "index.sqlite")
        return {**kept, "HOME": self.scratch, "PWD": self.scratch, "INDEX_PATH": index, "NO_COLOR": "1"}

    def _prepare(self) -> str:
        version = super()._prepare()
        self._run(["collection", "add", self.folder, "--name", "wiki", "--mask", f"**/{_PAGE_GLOB}"])
        return version

    def _search(self, query: str) -> list[str]:
        # More than are scored, since some may be files that kb.toml excludes.
        printed = self._run(["search", "--json", "-n", str(2 * DEPTH), "--", query])
        try:
            files = [hit["file"].removeprefix("qmd://wiki/") for hit in orjson.loads(printed)]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise KbError("qmd search --json printed something other than a list of hits") from None
        return list(dict.fromkeys(map(self._real_name, files)))

    def _printed(self, query: str, best: list[str]) -> str:
        return self._run(["search", "-n", str(SHOWN), "--", query])

    def _real_name(self, file: str) -> str:
        """Some versions of qmd print `My Page.md` as `my-page.md`."""
        if file in self.paths:
            return file
        return min((path for path in self.paths if fold(path) == fold(file)), default=file)


PROGRAMS = (RgPhrase, RgWords, QmdSearch)
