"""How a wiki's pages of one kind write their front matter, so that a new one looks like them."""

from collections import Counter
from collections.abc import Iterable

from kb.index.reader import Reader
from kb.pages.front_matter import read_front_matter
from kb.pages.key_lines import normal_key
from kb.results import Page

_MOST_READ = 30
_EMPTY_BLOCKS = {"yaml": "---\n---\n", "toml": "+++\n+++\n", "json": "{}\n", "properties": "type::\n"}


class Habits:
    def __init__(self, reader: Reader, siblings: list[Page]) -> None:
        newest = sorted(siblings, key=lambda page: page.updated or "", reverse=True)[:_MOST_READ]
        texts = [reader.text(page) for page in newest]
        self._matters = [matter for matter in map(read_front_matter, texts) if matter.syntax]
        self._keys = Counter(key for matter in self._matters for key in matter.fields)
        written = (key for matter in self._matters for key in matter.loaded or () if isinstance(key, str))
        self._spellings = {normal_key(key): key for key, _ in reversed(Counter(written).most_common())}

    def empty_block(self) -> str:
        usual = Counter(matter.syntax for matter in self._matters).most_common(1)
        return _EMPTY_BLOCKS[usual[0][0] or "yaml"] if usual else _EMPTY_BLOCKS["yaml"]

    def usual_keys(self) -> list[str]:
        """Those that over half of them have."""
        return [key for key, count in self._keys.items() if 2 * count > len(self._matters)]

    def commonest(self, keys: Iterable[str]) -> str:
        """Of keys that mean the same. A tie goes to the first."""
        return max(keys, key=self._keys.__getitem__)

    def spelled(self, key: str) -> str:
        own = self._spellings.get(key, key)
        return key if " " in own else own

    def example(self, key: str) -> str | None:
        return next(filter(None, (matter.first(key) for matter in self._matters)), None)
