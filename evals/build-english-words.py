#!/usr/bin/env python3
"""Rebuild kb/base/data/english-words.txt: the stems of real words, which spelling repair leaves alone.

They come from SCOWL, as Debian's packages wamerican and wbritish have it. Its notice is kept beside them.
"""

from pathlib import Path

from kb.base.english import WORDS_FILE, related_stems
from kb.base.tokens import tokenizer_for

LISTS = ["/usr/share/dict/american-english", "/usr/share/dict/british-english"]


def main() -> None:
    words = {word for file in LISTS for word in Path(file).read_text().split()}
    plain = [word for word in words if word.isascii() and word.isalpha() and word.islower()]
    stems = sorted(stem for stem in set(map(tokenizer_for("english").stem, plain)) if not related_stems(stem))
    Path(WORDS_FILE).write_text("\n".join(["", *stems, ""]))
    print(f"{len(stems)} stems in {WORDS_FILE}")


if __name__ == "__main__":
    main()
