"""The build folders that .gitignore names. A change to them changes the index, so every lookup looks."""

from kb.config import Config
from kb.system.files import MIB, read_start

BUILD_FOLDERS = frozenset(
    """_book _build _site book-out bower_components build builds cache coverage deps dist env gen generated
    html htmlcov obj out output pods public site target third_party vendor venv virtualenv www""".split()
)


def ignore_lines(folder: str) -> list[str]:
    try:
        text = read_start(folder + "/.gitignore", MIB)[0].decode("utf-8", "replace")
    except OSError:
        return []
    return [line for line in map(str.strip, text.lstrip("\ufeff").split("\n")) if line and line[0] != "#"]


def ignored_builds(config: Config) -> list[str]:
    lines = [line for folder in {config.root, config.pages} for line in ignore_lines(folder)]
    return sorted([line for line in lines if line.strip("!/*").rpartition("/")[2].lower() in BUILD_FOLDERS])
