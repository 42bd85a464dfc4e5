"""`kb eval`: checks every input, runs the sets, then writes what was asked for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from kb.base.config import Config
from kb.base.scratch import scratch_folder
from kb.errors import KbError
from kb.evaluation import runs
from kb.evaluation.answers import Answer, find_answers
from kb.evaluation.baselines import PROGRAMS
from kb.evaluation.coverage import LoadContext, measure_coverage
from kb.evaluation.results import Evaluation, Mode, SetReport
from kb.evaluation.scoring import Outcome, Render, Search, answerable, report_set, run_lookup
from kb.evaluation.sets import LookupSet, find_set, load_set, overlap_warnings, own_set
from kb.index.reader import Reader
from kb.index.state import Progress
from kb.search.view import View


def settle_mode(view: View, deep: bool | None, meaning: bool) -> Mode:
    """For a snapshot. Meaning embeds all first, or the figures would depend on what happens to be there."""
    view.assumes_meaning = meaning
    if not (deep or (deep is None and view.uses_meaning())):
        return "words"
    view.deep_search(download=meaning or bool(deep)).update(view.reader(), view.cache.progress)
    return "deep" if deep else "meaning"


@dataclass
class Harness:
    reader: Reader
    mode: Mode
    search: Search
    render: Render
    load_context: LoadContext | None
    baselines: bool
    progress: Progress | None

    def evaluate(self, files: list[str], *paths: str | os.PathLike[str] | None) -> Evaluation:
        """`paths` are the run to compare with, the file to save this one in, and a folder for TREC files."""
        config = self.reader.config
        compare, save, trec = (os.path.join(config.cwd or "", each) if each else None for each in paths)
        sets = _load_sets(config, files)
        if not self.reader.state.pages:
            raise KbError(f"the index is empty: there are no pages in {config.pages}. Check --wiki")
        answers = [find_answers(self.reader, each) for each in sets]
        saved = runs.load_run(compare) if compare else None
        if saved is not None and not any(lookup.id in saved for each in sets for lookup in each.lookups):
            raise KbError(f"{compare} has none of these lookups. Compare with a run of the same sets")
        if save:
            runs.check_replaceable(save)
        if trec:
            _check_exportable(sets)

        pages, deep = len(self.reader.pages()), self.mode == "deep"
        result = Evaluation(pages=pages, deep=deep, mode=self.mode, sets=[], warnings=[], written=[])
        result.warnings += overlap_warnings(sets, _other_own_sets(config, sets))
        system = "kb" if self.mode == "words" else f"kb-{self.mode}"
        everything: list[Outcome] = []
        for lookup_set, (report, systems) in zip(sets, self._run(sets, answers, system), strict=True):
            outcomes = answerable(systems[system])
            everything += outcomes
            result.sets.append(report)
            result.warnings += _section_warnings(lookup_set, outcomes)
            if self.load_context and not report.context:
                result.warnings.append(f"{report.name} gives no `section`, so --context measures nothing")
            if saved is not None:
                report.comparison = runs.compare(saved, outcomes, lookup_set.held_out)
                if not report.comparison:
                    result.warnings.append(f"{compare} has none of the lookups of {report.name}")
            if trec and lookup_set.held_out:
                result.warnings.append(f"{report.name} is held out, so it gets no TREC files")
            elif trec:
                result.written += runs.write_trec(os.path.join(trec, report.name), systems)
        if save:
            runs.save_run(save, everything, self.mode)
            result.written.append(save)
        return result

    def _run(
        self, sets: list[LookupSet], answers: list[list[Answer]], system: str
    ) -> Iterator[tuple[SetReport, dict[str, list[Outcome]]]]:
        """Each set's report, with the outcomes of every system that ran."""
        with ExitStack() as stack:
            programs = []
            if self.baselines:
                scratch = stack.enter_context(scratch_folder("baselines"))
                programs = [program(self.reader, scratch) for program in PROGRAMS]
            for lookup_set, expected in zip(sets, answers, strict=True):
                outcomes = [run_lookup(a, self.search, self.render) for a in self._counted(system, expected)]
                report, systems = report_set(lookup_set, outcomes), {system: outcomes}
                if self.load_context:
                    counted = self._counted("context", expected)
                    report.context = measure_coverage(self.reader, counted, self.search, self.load_context)
                for program in programs:
                    baseline, outcomes = program.measure(lookup_set, self._counted(program.name, expected))
                    report.baselines = [*(report.baselines or []), baseline]
                    if outcomes:
                        systems[program.name] = outcomes
                yield report, systems

    def _counted(self, task: str, answers: list[Answer]) -> Iterator[Answer]:
        for done, answer in enumerate(answers, 1):
            yield answer
            if self.progress:
                self.progress(f"scoring {task}", done, len(answers))


def _own_files(config: Config) -> list[str]:
    return [file for role in ("tuning", "heldout") if os.path.lexists(file := own_set(config, role))]


def _load_sets(config: Config, given: Sequence[str | os.PathLike[str]]) -> list[LookupSet]:
    files = [find_set(config, file) for file in given] or _own_files(config)
    if not files:
        raise KbError(
            f"there is no eval set at {own_set(config, 'tuning')}. "
            "Name one, or start one: kb eval add WORDS --expect NAME"
        )
    return [load_set(config, file) for file in dict.fromkeys(files)]


def _other_own_sets(config: Config, scored: list[LookupSet]) -> list[LookupSet]:
    """The wiki's sets that are not being scored. An overlap with them matters as much."""
    known = {os.path.realpath(each.file) for each in scored}
    others = []
    for file in _own_files(config):
        if os.path.realpath(file) not in known:
            with suppress(KbError):  # reported when that set is scored
                others.append(load_set(config, file))
    return others


def _check_exportable(sets: list[LookupSet]) -> None:
    names = [each.name for each in sets if not each.held_out]
    if not names:
        raise KbError("TREC files would show a held-out set's misses. Export a tuning set")
    if len(set(names)) < len(names):
        raise KbError("two sets have one file name, so their TREC files would collide. Export one at a time")


def _section_warnings(lookup_set: LookupSet, outcomes: list[Outcome]) -> list[str]:
    gone = [n for n, each in enumerate(outcomes, 1) if each.answer.section and not each.answer.headings()]
    if not gone:
        return []
    which = f"{len(gone)} of {len(outcomes)} lookups"
    if not lookup_set.held_out:
        which = "lookup " + ", ".join(map(str, gone[:20]))
    return [f"{lookup_set.name}: `section` is no heading of an expected page, so counts as wrong, in {which}"]
