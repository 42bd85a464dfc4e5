"""The keys of kb.toml and of the user's config.toml, and their checks."""

import os

from kb.base.dialects import DIALECTS
from kb.base.encoding import decode
from kb.errors import KbError, SettingsError
from kb.light_typing import Any, Iterator

FORMAT_VERSION = 1
MANY_PINS = 10  # from here on, the card and lint warn

LANGUAGES = (
    "arabic danish dutch english finnish french german greek hungarian italian norwegian "
    "portuguese romanian russian spanish swedish tamil turkish none"
).split()
LANGUAGE_OF_CODE = dict(
    zip("ar da nl en fi fr de el hu it no pt ro ru es sv ta tr none".split(), LANGUAGES, strict=True)
)

# Each key with its default, which also gives its type. A dict is a table with folders or names as keys.
WIKI_KEYS: dict[str, Any] = {
    "version": FORMAT_VERSION,
    "name": "",
    "pages": ".",
    "exclude": [],
    "private": [],
    "private_is_complete": False,
    "sources": [],
    "records": [],
    "logs": {},
    "routes": {},
    "raw": "",
    "templates": "",
    "dialect": [],
    "language": "auto",
    "card.quiet_days": 21,
    "card.max_tokens": 2000,
    "freshness.review_every": {},
    "intake.folder_indexes": False,
    "intake.deep": False,
    "eval.tuning": "evals/kb-retrieval.json",
    "eval.heldout": "evals/kb-retrieval-heldout.json",
    "lint.off": {},
    "lint.baseline": ".kb-lint-baseline.json",
}
USER_KEYS: dict[str, Any] = {
    "version": FORMAT_VERSION,
    "default_wiki": "",
    "model": "",
    "author": "",
    "sync.remote": "",
    "sync.on_note": False,
    "usage": True,
    "wikis": {},
    "follow_symlinks": [],
    "intake.sources": [],
    "run.agent": "",
    "run.command": [],
    "run.edits": False,
    "run.time": "15m",
}
ROUTE_KEYS: dict[str, Any] = {"about": "", "allow": [], "deny": [], "public": False}
SOURCE_KEYS: dict[str, Any] = {"path": "", "wiki": "", "private": False}
# Of a table under `logs`. What is not given is settled from the log.
LOG_KEYS: dict[str, Any] = {
    **dict.fromkeys(("delimiter", "header", "decimal", "dates", "totals", "supersede", "skip_bad_lines")),
    "columns": {},
}
_LOG_CHOICES = {"delimiter": ",;\t|", "decimal": ".,", "dates": ("dmy", "mdy")}

_PATHS = ("pages", "eval.tuning", "eval.heldout", "lint.baseline")
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}
_DAYS_PER_UNIT = {"": 1, "d": 1, "day": 1, "w": 7, "week": 7, "m": 30, "month": 30, "y": 365, "year": 365}


def period_days(text: str) -> int | None:
    """`30d`, `6 weeks`, `3m` or `1y` in days; None if it is no period."""
    text = text.strip().lower()
    unit = text.lstrip("0123456789")
    count = text[: len(text) - len(unit)]
    days = _DAYS_PER_UNIT.get(unit.strip().removesuffix("s") if len(unit) > 1 else unit)
    return int(count) * days if days and 0 < len(count) < 7 and int(count) else None


def duration_seconds(text: str) -> float:
    """`45s`, `30m`, `8h` or `2d`. Unlike in a period, `m` is a minute."""
    unit = text.strip().lower().lstrip("0123456789.")
    count = text.strip()[: -len(unit)]
    seconds = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}.get(unit.strip())
    if not (seconds and count.replace(".", "", 1).isdecimal() and float(count)):
        raise KbError(f"{text!r} is not a length of time. Give one such as 30m or 8h")
    return float(count) * seconds


def half_life_days(given: float | str) -> float:
    """Given in days, or as a period."""
    days = period_days(given) if isinstance(given, str) else given
    if not (days and days > 0):
        raise KbError(f"the half-life {given!r} is not a period. Give one such as 90d")
    return days


def parse_settings(data: bytes, file: str, kind: str) -> tuple[dict[str, Any], list[str]]:
    """Every setting by its dotted name, and what `kb doctor` should report."""
    keys = WIKI_KEYS if kind == "wiki" else USER_KEYS
    settings, problems = dict(keys), []
    if not data:
        return settings, []

    import tomllib

    try:
        given = dict(_flatten(tomllib.loads(decode(data)), keys))
        if isinstance(given.get("version"), int) and given["version"] > FORMAT_VERSION:
            raise ValueError(f"version {given['version']} needs a newer kb")
        for key, value in given.items():
            if key in keys:
                settings[key] = _checked(key, value, keys[key])
            elif key.rpartition(".")[2] == "private":
                raise ValueError(f"`{key}` hides nothing: `private` belongs above the first [table]")
            else:
                problems.append(f"{file}: unknown setting `{key}`")
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{file}: {error}. Correct the file") from None
    return settings, problems


def _flatten(table: dict[str, Any], keys: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        key = prefix + name.lower().replace("-", "_")
        if isinstance(value, dict) and key not in keys:
            yield from _flatten(value, keys, key + ".")
        else:
            yield key, value


def _checked(key: str, value: Any, default: Any) -> Any:
    if key == "dialect":
        apps = [app.strip().lower() for app in _strings(key, value)]
        if not DIALECTS.keys() >= set(apps):
            raise ValueError(f"`dialect` must be one or more of {', '.join(DIALECTS)}")
        return apps
    if key == "run.command" and isinstance(value, str):
        import shlex

        return shlex.split(value)
    if key == "records":
        return [_inside(key, glob) for glob in _strings(key, value)]
    if key == "intake.sources":
        return [_source(key, table) for table in (value if isinstance(value, list) else [value])]
    if isinstance(default, list):
        return _strings(key, value)
    if key == "freshness.review_every" and isinstance(value, str):
        value = {".": value}
    if type(value) is not type(default):
        raise ValueError(f"`{key}` must be {_TYPE_NAMES[type(default)]}")
    if type(value) is int and value < 1:
        raise ValueError(f"`{key}` must be 1 or more")
    if key == "language":
        return _language(value)
    if key in _PATHS or (value and key in ("raw", "templates")):
        value = _inside(key, value)
    if value == "." and key in ("raw", "templates"):
        raise ValueError(f"`{key}` must be a folder of its own")
    if key == "wikis" and not all(isinstance(folder, str) and folder for folder in value.values()):
        raise ValueError("each name under `[wikis]` must have a folder, in quotes")
    if key == "routes":
        return {name: _route(f"routes.{name}", table) for name, table in value.items()}
    if key == "logs":
        return {name: _log(f"logs.{name}", table) for name, table in value.items()}
    if key == "lint.off":
        return {folder: _strings(f"{key}.{folder}", rules) for folder, rules in value.items()}
    if key == "freshness.review_every":
        for folder, period in value.items():
            if not isinstance(period, str) or period_days(period) is None:
                raise ValueError(f'`{key}` for {folder} must be a period such as "90d"')
    return value


def _inside(key: str, written: str) -> str:
    path = os.path.normpath(written.replace("\\", "/"))
    if os.path.isabs(path) or path.split("/")[0] in ("..", "~") or "\0" in path:
        raise ValueError(f"`{key}` must be a path inside the wiki")
    return path


def _route(key: str, table: Any) -> dict[str, Any]:
    """A slip is an error, since a limit that was ignored would hide nothing."""
    if not isinstance(table, dict) or "," in key:
        raise ValueError(f"`{key}` must be a table, such as [routes.writing], with no comma in its name")
    route = dict(ROUTE_KEYS)
    for name, value in _flatten(table, ROUTE_KEYS):
        if name not in ROUTE_KEYS:
            raise ValueError(f"[{key}] has `{name}`, but a route takes only {', '.join(ROUTE_KEYS)}")
        route[name] = _checked(f"{key}.{name}", value, ROUTE_KEYS[name])
    for name in ("allow", "deny"):  # `private` takes globs, so people write a folder as one here too
        route[name] = [folder.removesuffix("/**").removesuffix("/*") for folder in route[name]]
    return route


def _source(key: str, table: Any) -> dict[str, Any]:
    """It names its wiki, so that it never feeds whichever is the default."""
    given = dict(_flatten(table, SOURCE_KEYS)) if isinstance(table, dict) else {}
    if not (given.get("path") and given.get("wiki") and given.keys() <= SOURCE_KEYS.keys()):
        raise ValueError(f"each [[{key}]] needs a `path` and a `wiki`, and takes only `private` besides")
    source = {
        name: _checked(f"{key}.{name}", given.get(name, each), each) for name, each in SOURCE_KEYS.items()
    }
    if not source["path"].startswith(("/", "~")) or "\0" in source["path"] + source["wiki"]:
        raise ValueError(f"`{key}.path` must be a whole path, which starts with / or ~")
    return source


def _log(key: str, table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError(f"`{key}` must be a table, such as [logs.costs]")
    log = {}
    for name, value in _flatten(table, LOG_KEYS):
        if name not in LOG_KEYS:
            raise ValueError(f"[{key}] has `{name}`, but a log takes only {', '.join(LOG_KEYS)}")
        if name == "header":
            value = value if isinstance(value, list) else [value]
            is_valid = value and all(type(line) is int and 0 <= line <= 1000 for line in value)
            wanted = "a line's number, a list of those, or 0 for none"
        elif name == "columns":
            is_valid = isinstance(value, dict) and all(
                v in ("text", "number", "date") for v in value.values()
            )
            wanted = 'a table in which each name has "text", "number" or "date"'
        elif name in _LOG_CHOICES:
            is_valid, wanted = (
                value in [*_LOG_CHOICES[name]],
                " or ".join(map(repr, _LOG_CHOICES[name])).replace("'", '"'),
            )
        else:
            is_valid, wanted = isinstance(value, bool), _TYPE_NAMES[bool]
        if not is_valid:
            raise ValueError(f"`{key}.{name}` must be {wanted}")
        log[name] = value
    return log


def _strings(key: str, value: Any) -> list[str]:
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(isinstance(item, str) for item in values):
        raise ValueError(f"`{key}` must be a list of quoted texts")
    return values


def _language(value: str) -> str:
    name = value.strip().lower().replace("_", "-").partition("-")[0]
    name = LANGUAGE_OF_CODE.get(name, name)
    if name not in (*LANGUAGES, "auto"):
        raise ValueError(f"`language` must be one of {', '.join(LANGUAGES)}, auto")
    return name
