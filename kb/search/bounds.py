"""What `kb setup` has granted the agent that runs a command, whatever that types. On the lookup path."""

import os

from kb.base.config import Config, find_wiki, folder_of
from kb.base.files import read_whole
from kb.base.limits import Limit, checked_folder, limits_from
from kb.base.phrases import shell_word
from kb.base.places import AGENT_FOLDER, IN_A_RUN, MARKS, is_under, real_folder, setup_file
from kb.base.quick_json import from_json
from kb.base.wiki_names import known_folders
from kb.base.worktrees import in_main_checkout
from kb.errors import KbError
from kb.light_typing import Any, Mapping


class Bounds:
    def __init__(self, environ: Mapping[str, str], agent: str | None = None) -> None:
        """Of the agent that has these variables, or of the one that is named."""
        self._chosen, self._is_in_a_run = environ.get("KB_WIKI"), bool(environ.get(IN_A_RUN))
        self._wirings = _own_wirings(environ, agent)

    def limits_in(self, config: Config) -> list[Limit]:
        """Raises if the agent may not read that wiki at all."""
        is_strict = any(wiring.get("registered_only") for _, wiring in self._wirings)
        if self._is_in_a_run or (is_strict and not config.is_checkout):  # that is where it was put to work
            self._check_registered(config)
        return [
            limit
            for root, wiring in self._wirings
            if wiring.get("limits")
            for limit in _limits_reaching(config, root, wiring)
        ]

    def _check_registered(self, config: Config) -> None:
        """No rule of set-up's approves a command that sets KB_WIKI, so that one is the user's choice."""
        roots = [root for root, _ in self._wirings]
        if config.root in roots:
            return
        chosen = self._chosen and real_folder(folder_of(self._chosen, config.cwd), config.cwd)
        if chosen in (config.root, config.pages):
            return
        if in_main_checkout(config.root) not in map(in_main_checkout, [*roots, *known_folders()]):
            folder = shell_word(config.root)
            raise KbError(
                f"{config.root} is not a registered wiki, so an agent needs the user's leave to read it. "
                f"For one command, put KB_WIKI={folder} before it. For good: kb init {folder} --keep-default"
            )


def agents_folder_limits(config: Config) -> list[tuple[str, Limit]]:
    """Each with its agent's name. Only set-up's record has them, where kb.toml has the routes."""
    found = []
    for root, place, wiring in _wirings():
        try:
            limits = _limits_reaching(config, root, wiring) if wiring.get("limits") else []
        except KbError:  # that agent sees nothing
            continue
        name = wiring.get("target") or place
        found += [(name, limit) for limit in limits if not limit.route and (limit.allow or limit.deny)]
    return found


def _wirings() -> list[tuple[str, str, dict[str, Any]]]:
    """All in set-up's record, each after its wiki's root and its place."""
    file = setup_file()
    try:
        wikis = from_json(read_whole(file).decode()).get("wikis", {}) if os.path.lexists(file) else {}
        return [(root, place, {**each}) for root, places in wikis.items() for place, each in places.items()]
    except (OSError, ValueError, AttributeError, TypeError):
        raise KbError(f"{file} cannot be read, so the agents' limits are unknown. Run `kb setup`") from None


def _own_wirings(environ: Mapping[str, str], agent: str | None) -> list[tuple[str, dict[str, Any]]]:
    """Each with its wiki's root."""
    folder, every = environ.get(AGENT_FOLDER), _wirings()
    named = {wiring.get("target") for _, place, wiring in every if place == folder}
    if folder and not named:
        raise KbError(
            f"{AGENT_FOLDER} is {folder}, but {setup_file()} has no set-up for that agent, so its limits are "
            "unknown. Run `kb setup --apply` or, if you have removed the set-up, restart the agent"
        )
    marked = [name for name, mark in MARKS.items() if environ.get(mark) and name not in named]
    marked += [agent] if agent else []
    return [(root, each) for root, place, each in every if place == folder or each.get("target") in marked]


def is_same_wiki(config: Config, root: str, wiring: dict[str, Any]) -> bool:
    """Whether what was set up at `root` is this wiki, another worktree of it, or it before a move."""
    if not os.path.isdir(root):
        return bool(config.settings["name"]) and wiring.get("name") == config.settings["name"]
    return root == config.root or in_main_checkout(root) == in_main_checkout(config.root)


def _limits_reaching(config: Config, root: str, wiring: dict[str, Any]) -> list[Limit]:
    """Those on the wiki at `root` hold in any wiki around or inside it too."""
    if is_same_wiki(config, root, wiring):
        return limits_from(config, wiring["limits"])
    if not os.path.isdir(root):
        return []
    other, here, there = find_wiki(root), in_main_checkout(config.root), in_main_checkout(root)
    if not any(is_under(a, b) or is_under(b, a) for a, b in ((here, there), (config.pages, other.pages))):
        return []

    def placed(folders: list[str], flag: str) -> list[str]:
        real = [os.path.join(other.pages, checked_folder(other, each, flag)) for each in folders]
        mirrored = (config.root + "/" + os.path.relpath(in_main_checkout(each), here) for each in real)
        return [*real, *filter(os.path.isdir, mirrored)]  # the second differ only in a worktree

    return [
        Limit(allow=placed(limit.allow, "--allow"), deny=placed(limit.deny, "--deny"), public=limit.public)
        for limit in limits_from(other, wiring["limits"])
    ]
