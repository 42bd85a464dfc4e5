"""`kb init`: adopt a folder or start a small wiki, and record the default."""

import os
import re
import secrets
from datetime import date
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Literal

from kb.config import find_wiki, user_settings
from kb.errors import KbError
from kb.pages.scan import REDIRECTS_FILE, Scan
from kb.places import SETTINGS_FILE, nearest_with, real_folder, user_settings_file
from kb.records import Record
from kb.settings import FORMAT_VERSION
from kb.setup import jobs, toml_edit
from kb.setup.plan import Plan, Step, write_settings
from kb.text.names import caseless

_STARTER_PAGES = Path(__file__).with_name("starter-pages")


class InitReport(Record):
    root: str
    state: Literal["started", "adopted", "existing"]
    pages: int
    is_default: bool
    previous_default: str | None  # where it was replaced
    steps: list[Step]
    notes: list[str]


def init_wiki(
    folder: str | os.PathLike[str] | None = None, *, make_default: bool = True, dry_run: bool = False
) -> InitReport:
    """Without `folder`: the wiki around the working directory, else that directory. No page is changed."""
    root = jobs.require_printable(_root(folder))
    plan = Plan()
    config = find_wiki(root) if os.path.isdir(root) else None
    root, pages = (config.root, config.pages) if config else (root, root)
    paths = [path for path in Scan(config).stamps if path != REDIRECTS_FILE] if config else []
    exists = os.path.lexists(os.path.join(root, SETTINGS_FILE))
    count = len(paths) if exists else _plan_files(plan, root, paths)

    previous = user_settings()["default_wiki"]
    was_default = bool(previous) and real_folder(previous) == root
    replaces = make_default and not was_default
    if replaces:
        new_file = f"version = {FORMAT_VERSION}\n"
        setting = methodcaller("update", default_wiki=root)
        plan.edit(user_settings_file(), lambda text: toml_edit.edit_toml(text or new_file, setting))
        plan.notes.append("It becomes the default wiki" + (f", in place of {previous}." if previous else "."))
    chosen = os.environ.get("KB_WIKI")
    if make_default and chosen and real_folder(chosen) not in (root, pages):
        plan.notes.append(f"KB_WIKI is set to {chosen}, and wins over the default.")
    if not dry_run:
        plan.apply()
    return InitReport(
        root=root,
        state="existing" if exists else "adopted" if paths else "started",
        pages=count,
        is_default=make_default or was_default,
        previous_default=previous if replaces and previous else None,
        steps=plan.steps,
        notes=plan.notes,
    )


def _root(folder: str | os.PathLike[str] | None) -> str:
    if folder is not None and not os.fspath(folder):
        raise KbError("the folder's path is empty. Give one: kb init ./notes")
    root = real_folder(folder or ".")
    if folder is None and (around := nearest_with(SETTINGS_FILE, root)):
        return around
    if os.path.exists(root) and not os.path.isdir(root):
        raise KbError(f"{root} is a file. Give a folder: kb init ./notes")
    if root in ("/", real_folder("~")):
        raise KbError(f"a kb.toml in {root} would make every folder below it one wiki. Try: kb init ~/notes")
    return root


def _plan_files(plan: Plan, root: str, paths: list[str]) -> int:
    """Adds kb.toml, and starter pages where there are none. Returns how many pages the wiki will have."""
    if paths and not os.access(root, os.W_OK):
        plan.notes.append("The folder is read-only, so it gets no kb.toml. It works without one.")
        return len(paths)
    lines = [
        f"version = {FORMAT_VERSION}",
        "# The name keys the inbox: it must differ from every other wiki's, and stay as it is.",
        f'name = "{_new_name(root)}"',
    ]
    if _is_repo_with_wiki_folder(root, paths):
        paths = [path for path in paths if path.startswith("wiki/")]
        lines.append('pages = "wiki"')
        plan.notes.append("Its pages are those in wiki/. For the whole folder, delete `pages` in kb.toml.")
    lines += ['# exclude = ["drafts/"]', '# private = ["personal/"]']
    files = {SETTINGS_FILE: "\n".join(lines) + "\n"}
    for page in () if paths else sorted(_STARTER_PAGES.glob("*.md")):
        files[page.name] = page.read_text("utf-8").format(today=date.today())
    for path, text in files.items():
        if not os.path.lexists(file := os.path.join(root, path)):
            write = partial(write_settings, file, text.encode(), 0o666)
            plan.add(Step(action="create", target=file, details=[]), write)
    return len(paths) or len(files) - 1


def _is_repo_with_wiki_folder(root: str, paths: list[str]) -> bool:
    """Beside wiki/ there are at most a project's usual files, such as README.md and AGENTS.md."""
    outside = [path for path in paths if not path.startswith("wiki/")]
    is_usual = all("/" not in path and path.rpartition(".")[0].isupper() for path in outside)
    return is_usual and len(outside) < len(paths) and os.path.exists(os.path.join(root, ".git"))


def _new_name(root: str) -> str:
    """Half of all wikis are called `notes` or `wiki`, so the folder's name is not enough."""
    words = re.findall(r"[a-z0-9]+", caseless(os.path.basename(root)))
    return f"{'-'.join(words)[:32].strip('-') or 'wiki'}-{secrets.token_hex(4)}"
