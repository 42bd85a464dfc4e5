"""What differs between the apps that keep Markdown. Syntax that can mean only one thing is read everywhere.

Every lookup looks for the markers, so this imports nothing.
"""

import os

from kb.light_typing import Any
from kb.results import Record

Words = tuple[str, ...]


class Dialect(Record):
    """How a wiki is read. The defaults are for plain Markdown."""

    apps: tuple[tuple[str, str], ...] = ()  # each with the folder that has its marker
    homes: Words = ()  # the folders in which markers were sought
    inline_tags: bool = True  # a #word in the text is a tag
    spaced_lists: Words = ()  # the keys under which `a b` is two values
    label_first: bool = False  # [[label|target]]
    suffix_paths: bool = False  # like a wikilink, [x](b/c.md) may mean a/b/c.md
    links_make_pages: bool = False  # a wikilink needs no file behind it
    titled_by_file: bool = False  # and never by a heading; a___b.md and a%2Fb.md are called a/b
    indented_code: bool = True
    open_comments: bool = False  # a %% inside a line that is never closed hides all the rest
    future_drafts: Words = ()  # globs of the pages that wait for their `date`
    folder_pages: Words = ()  # the names of those that, as drafts, take their folder with them
    unpublished: Words = ()  # globs
    top: str = ""  # with a slash, where it lies below the pages' folder
    templates: Words = ()  # where the app keeps them, from its folder


PLAIN = Dialect()
_HUGO_KEYS = {"contentDir": "top", "ignoreFiles": "patterns", "module.mounts": "mounts", "mounts": "mounts"}
_MKDOCS_KEYS = {"docs_dir": "top", "draft_docs": "paths", "exclude_docs": "paths", "plugins": "plugins"}
# `markers` are files or folders. `hiding` is where the app's own settings list what it does not publish:
# files, each with its keys and their forms, which site_rules.py reads. `in_any_folder` is more such
# files, which bear on their own folder. `top` is the folder at which a site's paths start.
# Where the apps of one wiki disagree, the first wins.
DIALECTS: dict[str, dict[str, Any]] = {
    "obsidian": {
        "markers": (".obsidian",),
        "hiding": [
            (".obsidian/publish.json", {"excluded": "paths", "included": "only these"}),
            (".obsidian/community-plugins.json", {"": "obsidian plugins"}),
        ],
        "inline_tags": True,
        "label_first": False,
        "spaced_lists": ("tags",),
        "suffix_paths": True,
        "open_comments": True,
    },
    "logseq": {
        "markers": ("logseq/config.edn",),
        "hiding": [
            ("logseq/config.edn", {":hidden": "names", ":publishing/all-pages-public?": "all public"})
        ],
        "inline_tags": True,
        "label_first": False,
        "links_make_pages": True,
        "titled_by_file": True,
        "indented_code": False,
    },
    "quartz": {
        "markers": ("quartz.config.ts",),
        "hiding": [("quartz.config.ts", {"ignorePatterns": "names", "ExplicitPublish": "only marked"})],
        "top": "content",
        "inline_tags": True,
        "label_first": False,
        "suffix_paths": True,
    },
    "foam": {
        "markers": (".foam",),
        "inline_tags": True,
        "label_first": False,
        "templates": (".foam/templates",),
    },
    "dendron": {
        "markers": ("dendron.yml", "root.schema.yml"),
        "hiding": [("dendron.yml", {"publishing.siteHierarchies": "hierarchies"})],
        "inline_tags": True,
        "label_first": True,
    },
    "github": {"markers": ("_Sidebar.md", "_Footer.md"), "inline_tags": False, "label_first": True},
    "jekyll": {
        "markers": ("_config.yml", "_config.yaml", "_posts"),
        "hiding": [
            (file, {"source": "top", "exclude": "paths", "collections": "collections"})
            for file in ("_config.yml", "_config.yaml")
        ],
        "inline_tags": False,
        "spaced_lists": ("tags", "categories"),
        "future_drafts": ("_posts",),
    },
    "hugo": {
        "markers": (
            "hugo.toml",
            "hugo.yaml",
            "hugo.json",
            "config/_default",
            "archetypes/default.md",
            ".hugo_build.lock",
        ),
        "hiding": [
            (f"{folder}{name}.{suffix}", _HUGO_KEYS)
            for folder in ("", "config/_default/")
            for name in ("hugo", "config", "module")
            for suffix in ("toml", "yaml", "yml", "json")
        ],
        "folder_pages": ("index",),
        "inline_tags": False,
        "future_drafts": ("*",),
        "templates": ("archetypes",),
        "top": "content",
    },
    "zola": {
        "markers": ("zola.toml", "templates/section.html", "templates/shortcodes"),
        "hiding": [(file, {"ignored_content": "wildcards"}) for file in ("zola.toml", "config.toml")],
        "folder_pages": ("_index",),
        "inline_tags": False,
        "top": "content",
    },
    "mkdocs": {
        "markers": ("mkdocs.yml", "mkdocs.yaml"),
        "hiding": [(file, _MKDOCS_KEYS) for file in ("mkdocs.yml", "mkdocs.yaml")],
        "in_any_folder": [(".meta.yml", {"draft": "flag for all"})],
        "top": "docs",
        "inline_tags": False,
    },
    "docusaurus": {
        "markers": ("docusaurus.config.js", "docusaurus.config.mjs", "docusaurus.config.ts"),
        "hiding": [
            (f"docusaurus.config.{suffix}", {"exclude": "names at any depth"})
            for suffix in ("js", "mjs", "ts")
        ],
        "inline_tags": False,
        "indented_code": False,
        "unpublished": ("_*",),
    },
    "plain": {"markers": ()},
}
# Publishers that choose their pages in ways that kb does not follow, by their markers.
UNFOLLOWED = {
    **dict.fromkeys(
        [".eleventy.js", ".eleventyignore", "eleventy.config.js", "eleventy.config.mjs"], "Eleventy"
    ),
    **dict.fromkeys(["astro.config.mjs", "astro.config.ts"], "Astro"),
    ".gitbook.yaml": "GitBook",
    ".vitepress": "VitePress",
    ".vuepress": "VuePress",
    "_quarto.yml": "Quarto",
    "book.toml": "mdBook",
    "quartz.config.yaml": "Quartz 5",
}
BACKUP_FOLDERS = ("/logseq/bak/", "/logseq/version-files/")
_FOLDERS_ABOVE = 2  # as in a site's content/en


def find_dialect(root: str, pages: str, chosen: list[str]) -> Dialect:
    """Of the apps `chosen` in kb.toml, then of those with a marker in or just above the pages' folder."""
    folders = [pages]
    while folders[-1] != "/" and not os.access(folders[-1] + "/.git", os.F_OK):
        if len(folders) > _FOLDERS_ABOVE and len(folders[-1]) <= len(root):
            break
        folders.append(os.path.dirname(folders[-1]))
    homes = {"github": root} if root.endswith(".wiki") else {}  # a clone of OWNER/REPO.wiki.git
    for folder in reversed(folders):
        for app, row in DIALECTS.items():
            for marker in row["markers"]:
                if os.access(f"{folder}/{marker}", os.F_OK):
                    homes[app] = folder
    found = [app for app in DIALECTS if app in homes and app not in chosen and "plain" not in chosen]
    apps = chosen + found  # one that is not chosen may still publish the wiki
    traits: dict[str, Any] = {}
    for app in reversed(apps):
        for name, value in DIALECTS[app].items():
            if name in Dialect._fields:
                traits[name] = value + traits.get(name, ()) if isinstance(value, tuple) else value
    tops = [f"{homes.get(app, root)}/{DIALECTS[app]['top']}/" for app in apps if "top" in DIALECTS[app]]
    traits["top"] = next((top[len(pages) + 1 :] for top in tops if top.startswith(pages + "/")), "")
    return Dialect(apps=tuple([(app, homes.get(app, root)) for app in apps]), homes=tuple(folders), **traits)
