"""What the user's wikis are called, and how a command reaches each. On the lookup path."""

import os

from kb.base.config import NAME_MARK, Config, find_wiki, registered_wikis, user_settings
from kb.base.phrases import shell_word
from kb.base.places import real_folder
from kb.errors import KbError, SettingsError


def short_name(root: str) -> str | None:
    """As `kb init` registered it. A lookup that names its folder needs no readable user settings."""
    try:
        wikis = registered_wikis()
    except SettingsError:
        return None
    spelled = (name for name, folder in wikis.items() if folder == root)
    return next(spelled, None) or next((name for name, f in wikis.items() if real_folder(f) == root), None)


def wiki_name(config: Config) -> str:
    return short_name(config.root) or config.settings["name"].strip() or os.path.basename(config.root)


def handle(root: str) -> str:
    """What `--wiki` takes for it, from any folder."""
    name = short_name(root)
    return NAME_MARK + name if name else root


def spelled_out(root: str) -> str:
    return f"kb --wiki {shell_word(handle(root))}"


def command_for(root: str, cwd: str | None) -> str:
    """How an agent's commands should start: with `kb` alone only if that can mean no other wiki."""
    try:
        is_alone = set(known_folders()) <= {root} and all(
            find_wiki(None, at).root == root for at in {"/", cwd}
        )
    except KbError:
        is_alone = False
    return "kb" if is_alone else spelled_out(root)


def is_default(root: str) -> bool:
    default = user_settings()["default_wiki"]
    return bool(default) and real_folder(default) == root


def known_folders() -> list[str]:
    """Of the default wiki and the registered ones, whether or not they are still there."""
    folders = [user_settings()["default_wiki"], *registered_wikis().values()]
    return list(dict.fromkeys(map(real_folder, filter(None, folders))))


def distinct_names(configs: list[Config]) -> list[str]:
    """Namesakes go by their folders."""
    names = list(map(wiki_name, configs))
    return [
        name if names.count(name) == 1 else config.root for config, name in zip(configs, names, strict=True)
    ]
