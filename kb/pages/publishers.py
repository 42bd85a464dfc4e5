"""What keeps a wiki's pages from being published, besides the pages themselves."""

import os

from kb.base.config import Config
from kb.base.dialects import DIALECTS, UNFOLLOWED
from kb.base.places import SETTINGS_FILE
from kb.errors import KbError
from kb.pages.hiding import UNFOLLOWED_ADVICE, Rule, default_rules
from kb.pages.ignored import page_folders

_OF_A_WIKI = [
    SETTINGS_FILE,
    *[marker for row in DIALECTS.values() if "hiding" in row for marker in row["markers"]],
]


class Publishers:
    def __init__(self, config: Config, paths: list[str]) -> None:
        self._config = config
        self._folders = sorted(page_folders(config, paths, config.pages))
        self.doubts: list[str] = []  # `rules` adds to them

    def inner_wikis(self) -> list[str]:
        """The outermost folders below the pages' that have settings of their own, kb's or an app's."""
        found: list[str] = []
        known = {home for _, home in self._config.dialect.apps}
        for folder in self._folders:
            is_inside = folder.startswith(self._config.pages + "/") and not folder.startswith(tuple(found))
            markers = [SETTINGS_FILE] if folder in known else _OF_A_WIKI
            if is_inside and any(os.access(f"{folder}/{marker}", os.F_OK) for marker in markers):
                found.append(folder + "/")
        return [folder[:-1] for folder in found]

    def rules(self, cascades: list[tuple[str, str]]) -> list[Rule]:
        """Those of the apps' own settings, and of the pages' cascades, which start where a site does."""
        config, rules = self._config, []
        tops = {config.pages, os.path.normpath(config.file(config.dialect.top))}
        for app, home in config.dialect.apps:
            row = DIALECTS[app]
            for top, own in self._read([home], row.get("hiding", []), row.get("top", "")):
                tops.add(top)
                rules += own
            for _, own in self._read(self._folders, row.get("in_any_folder", []), ""):
                rules += own
        self._find_unfollowed()
        return rules + [rule for top in tops for rule in default_rules(top, cascades)]

    def _read(
        self, folders: list[str], files: list[tuple[str, dict[str, str]]], top: str
    ) -> list[tuple[str, list[Rule]]]:
        found = []
        for name, forms in files:
            for folder in [folder for folder in folders if os.path.isfile(os.path.join(folder, name))]:
                from kb.pages.site_settings import read_rules

                try:
                    base, rules, unfollowed = read_rules(folder, name, top, forms)
                except KbError as error:
                    self.doubts.append(str(error))
                else:
                    found.append((base, rules))
                    self._doubt(unfollowed)
        return found

    def _find_unfollowed(self) -> None:
        for folder in {*self._config.dialect.homes, *self._folders}:
            files = [(f"{folder}/{marker}", app) for marker, app in UNFOLLOWED.items()]
            self._doubt([f"{file} sets up {app}" for file, app in files if os.access(file, os.F_OK)])

    def _doubt(self, unfollowed: list[str]) -> None:
        if not self._config.settings["private_is_complete"]:
            self.doubts += [f"{what}, {UNFOLLOWED_ADVICE}" for what in unfollowed]
