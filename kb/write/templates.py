"""A wiki's own template for a type of page, with the placeholders of its app filled in."""

import os
import posixpath
import re
import time
from contextlib import suppress

import orjson

from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.files import MIB, read_whole
from kb.base.names import file_stem, fold
from kb.errors import KbError
from kb.pages.front_matter import read_front_matter
from kb.pages.scan import is_page_name
from kb.write.fields import set_field
from kb.write.page_file import PageFile, read_page

_FOLDERS = ("templates", "_templates", ".templates", "meta/templates", "_meta/templates")
_OBSIDIAN_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)
_PLACEHOLDER = re.compile(r"\{\{(?![<%])[^{}\n]{1,200}\}\}|<%[^%\n]{1,200}%>|\$\{?FOAM_TITLE\}?")
_TITLE = re.compile(
    r"\W*(?:title|name|tp\.file\.title|FOAM_TITLE)\W*|.*\.(?:Name|(?:Content)?BaseName)\b.*", re.IGNORECASE
)
_MOMENT = re.compile(
    r"""\W*(date|time|today|tp\.date\.now|tp\.file\.creation_date)(?::(.*)\}\}|\(["']([^"']*)["']\)\W*|\W*)""",
    re.IGNORECASE,
)
_MOMENT_CODES = dict(
    zip("YYYY YY MMMM MMM MM dddd ddd DD HH hh mm ss A".split(), "YyBbmAadHIMSp", strict=True)
)
_TITLE_MARK = "kbTitleMark"  # a plain word, so that the front matter parses whatever the title is


def template_folders(config: Config) -> list[str]:
    folders = [os.path.join(config.root, own)] if (own := config.settings["templates"]) else []
    for _, home in config.dialect.apps:
        for file, key in _OBSIDIAN_SETTINGS:
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                if named := orjson.loads(decode(read_whole(os.path.join(home, file), MIB)))[key].strip("/"):
                    folders.append(os.path.join(home, named))
        folders += [os.path.join(home, folder) for folder in config.dialect.templates]
    usual = [form for folder in _FOLDERS for form in (folder, folder.title())]
    folders += [os.path.join(top, folder) for top in (config.pages, config.root) for folder in usual]
    reals = dict.fromkeys(os.path.realpath(folder) for folder in folders if os.path.isdir(folder))
    return [real for real in reals if real.startswith(config.root + "/") and real != config.pages]


def is_template(config: Config, folders: list[str], path: str) -> bool:
    is_in_one = config.file(path).startswith(tuple(folder + "/" for folder in folders))
    return is_in_one or fold(file_stem(path)) == "template"


def find_template(config: Config, folders: list[str], kind: str, home: str) -> PageFile | None:
    """One named after the type in a templates folder, else `_template.md` in the new page's `home`."""
    forms = {
        fold(form.format(name))
        for name in (kind, kind + "s")
        for form in ("{}", "{} template", "template {}")
    }
    places = [(folder, forms) for folder in folders]
    places += [
        (config.pages, {fold(f"templates.{kind}")}),
        (config.file(home), {"template"} if home else set()),
    ]
    places += [(folder, {"default"}) for folder in folders if os.path.basename(folder) == "archetypes"]
    for folder, wanted in places:
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            if is_page_name(name) and fold(file_stem(name)) in wanted:
                return read_page(config, posixpath.relpath(os.path.join(folder, name), config.pages))
    return None


def filled(template: PageFile, path: str, title: str) -> tuple[PageFile, list[str]]:
    """With the placeholders that kb does not know, which stay."""
    unknown = []

    def value(placeholder: re.Match[str]) -> str:
        if _TITLE.fullmatch(placeholder[0]):
            return _TITLE_MARK
        if moment := _MOMENT.fullmatch(placeholder[0]):
            return _formatted(
                moment[2] or moment[3] or ("HH:mm" if moment[1].lower() == "time" else "YYYY-MM-DD")
            )
        unknown.append(placeholder[0])
        return placeholder[0]

    text = _PLACEHOLDER.sub(value, template.text)
    matter = read_front_matter(text)
    if matter.problem:
        raise KbError(
            f"the template {template.path} has {matter.problem}. Correct it, or quote its placeholders"
        )
    page = PageFile(path, b"").with_text(text[: matter.end] + text[matter.end :].replace(_TITLE_MARK, title))
    for key, values in matter.fields.items():
        if _TITLE_MARK in "".join(values):
            own = [each.replace(_TITLE_MARK, title) for each in values]
            page = set_field(page, key, own if len(own) > 1 else own[0])
    return page, list(dict.fromkeys(unknown))


def _formatted(form: str) -> str:
    """This moment, in a format of Moment.js."""
    codes = r"\[([^\]]*)\]|" + "|".join(_MOMENT_CODES) + "|[DM]"

    def part(code: re.Match[str]) -> str:
        if code[1] is not None:
            return code[1]
        if code[0] in _MOMENT_CODES:
            return time.strftime("%" + _MOMENT_CODES[code[0]])
        return time.strftime("%" + code[0].lower()).lstrip("0")

    return re.sub(codes, part, form.strip())
