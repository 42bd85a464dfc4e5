"""`kb init`: adopt a folder or start a small wiki, and record the default."""

import os
import re
import secrets
from datetime import date
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

from kb.agents import jobs
from kb.agents.meaning import meaning_note
from kb.agents.plan import Plan, Step, write_settings
from kb.agents.user_settings import plan_user_settings
from kb.base.config import NAME_MARK, find_wiki, folder_of, registered_wikis, user_settings
from kb.base.credentials import credential_in
from kb.base.data_folder import meaning_switch
from kb.base.encoding import decode
from kb.base.git import run_git
from kb.base.names import caseless
from kb.base.phrases import clip
from kb.base.places import SETTINGS_FILE, checkout_of, nearest_with, real_folder, user_settings_file
from kb.base.settings import FORMAT_VERSION
from kb.base.wiki_names import is_default, short_name
from kb.errors import KbError
from kb.pages.files import read_page_file
from kb.pages.scan import Scan, is_page_name
from kb.results import Record
from kb.write.commit import commit_files

_STARTER_PAGES = Path(__file__).with_name("starter-pages")


class InitReport(Record):
    root: str
    state: Literal["started", "adopted", "existing"]
    pages: int
    is_default: bool
    previous_default: str | None  # where it was replaced
    steps: list[Step]
    notes: list[str]
    name: str = ""  # the short one, which `--wiki` takes


def init_wiki(
    folder: str | os.PathLike[str] | None = None,
    *,
    make_default: bool = True,
    dry_run: bool = False,
    name: str | None = None,
    git: bool = True,
) -> InitReport:
    """Without `folder`: the wiki around the working directory, else that directory. No page is changed.

    `name` is its short name, for this user. By default that comes from kb.toml's, or from its folder.
    With `git`, a folder that is in no repo becomes one, with its pages as the first commit.
    """
    root = jobs.require_printable(_root(folder))
    plan = Plan()
    config = find_wiki(root) if os.path.isdir(root) else None
    root, pages = (config.root, config.pages) if config else (root, root)
    paths = [path for path in Scan(config).stamps if is_page_name(path)] if config else []
    exists = os.path.lexists(os.path.join(root, SETTINGS_FILE))
    page_count = len(paths) if exists else _plan_files(plan, root, paths)

    # Within a checkout, a second repo would hide the pages from the first.
    if git and not checkout_of(pages) and (not config or os.access(root, os.W_OK)):
        step = Step(action="create", target=f"{root}/.git", details=[])
        plan.add(step, lambda: plan.notes.extend(_start_repo(root)))

    previous = user_settings()["default_wiki"]
    was_default = is_default(root)
    replaces = make_default and not was_default
    name = (
        _free_name(root, config.settings["name"] if config else "") if name is None else _checked(name, root)
    )

    def register(document: Any) -> None:
        if replaces:
            document["default_wiki"] = root
        if short_name(root) != name:
            wikis = document.setdefault("wikis", {})
            for known in [key for key in wikis if key.lower() == name]:
                del wikis[known]
            # An earlier name stays, since cards and scripts may use it. The first is the one that is shown.
            earlier = {key: wikis.pop(key) for key in list(wikis) if real_folder(wikis[key]) == root}
            wikis.update({name: root, **earlier})

    plan_user_settings(plan, register)
    if replaces:
        plan.notes.append("It becomes the default wiki" + (f", in place of {previous}." if previous else "."))
    if name not in registered_wikis() and plan.receipt["wikis"].keys() - {root}:
        plan.notes.append(
            "Another wiki is wired into agents. Run `kb setup --apply` for it again, so that they name it."
        )
    chosen = os.environ.get("KB_WIKI")
    if make_default and chosen and real_folder(folder_of(chosen, None)) not in (root, pages):
        plan.notes.append(f"KB_WIKI is set to {chosen}, and wins over the default.")
    if not config or meaning_switch(config) is None:
        plan.notes.append(meaning_note())
    if not dry_run:
        plan.apply()
    return InitReport(
        root=root,
        state="existing" if exists else "adopted" if paths else "started",
        pages=page_count,
        is_default=make_default or was_default,
        previous_default=previous if replaces and previous else None,
        steps=plan.steps,
        notes=plan.notes,
        name=name,
    )


def _start_repo(root: str) -> list[str]:
    """Returns what the user should know. Without this commit, undoing a first edit would delete its page."""
    if (made := run_git(root, "init", "--quiet")).code:
        return [f"It has no git repo, so edits cannot be undone: {made.cause}."]
    config = find_wiki(root)
    paths = [path for path in Scan(config).stamps if is_page_name(path)]
    with_keys = [path for path in paths if _holds_credential(config.file(path))]
    commit = commit_files(
        config, [f"{root}/{SETTINGS_FILE}", *set(paths).difference(with_keys)], "Start the wiki"
    )
    notes = [f"Its pages are not committed yet: {commit.reason}."] if commit.reason else []
    if with_keys:
        notes.append(
            f"Not committed, since they seem to hold a credential: {clip(', '.join(with_keys), 300)}."
        )
    return notes


def _holds_credential(file: str) -> bool:
    try:
        return bool(credential_in(decode(read_page_file(file)[0])))
    except KbError:
        return True


def _checked(name: str, root: str) -> str:
    name = name.removeprefix(NAME_MARK).lower()
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise KbError(f"{name!r} cannot be a wiki's name. Use up to 40 letters, digits and dashes")
    if holder := _holder(name, root):
        raise KbError(f"{holder} has the name {name}. Choose another, or edit {user_settings_file()}")
    return name


def _holder(name: str, root: str) -> str | None:
    """Another wiki that has the name. One that has moved or gone gives it up."""
    folder = registered_wikis().get(name)
    return folder if folder and real_folder(folder) != root and os.path.isdir(real_folder(folder)) else None


def _free_name(root: str, own_name: str) -> str:
    own = _slug(re.sub(r"-[0-9a-f]{8}$", "", own_name) or os.path.basename(root))
    with_parent = _slug(f"{os.path.basename(os.path.dirname(root))} {own}")
    names = chain([own, with_parent], (f"{own}-{number}" for number in count(2)))
    return short_name(root) or next(name for name in names if not _holder(name, root))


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
    return f"{_slug(os.path.basename(root))}-{secrets.token_hex(4)}"


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", caseless(text)))[:32].strip("-") or "wiki"
