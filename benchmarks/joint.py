#!/usr/bin/env python3
"""Two wikis searched together, against one wiki that holds both: benchmarks/joint.py CORPORA [--meaning]

It scores the tuning lookups of garden and hugo, on copies in a scratch folder.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from kb import Wiki
from kb.evaluation.sets import load_set

EVALS = Path(__file__).resolve().parent.parent / "evals"
NAMES = ("garden", "hugo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--meaning", action="store_true", help="always match by meaning too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in NAMES:
            shutil.copytree(options.corpora / name, Path(scratch, name))
        one = Wiki(scratch).snapshot()
        first, second = (Wiki(Path(scratch, name)).snapshot() for name in NAMES)
        ranks: dict[str, list[int]] = {"one wiki": [], "together": []}
        for name in NAMES:
            for file in sorted(EVALS.glob(f"{name}-tuning*.json")):
                for lookup in load_set(first.config, str(file)).lookups:
                    wanted = {str(Path(scratch, name, path).resolve()) for path in lookup.expect}
                    for label, wiki, also in (("one wiki", one, []), ("together", first, [second])):
                        hits = wiki.search(lookup.query, deep=options.meaning, also=also)
                        ranks[label].append(
                            next((n for n, hit in enumerate(hits, 1) if hit.file in wanted), 0)
                        )
    for label, found in ranks.items():
        top1, top5 = found.count(1) / len(found), 1 - found.count(0) / len(found)
        print(f"{label}: top-5 {top5:.1%}, top-1 {top1:.1%} of {len(found)}")


if __name__ == "__main__":
    main()
