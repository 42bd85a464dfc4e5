"""The limits of a caller: folders, routes and `--public`."""

from kb.base.config import Config
from kb.errors import KbError
from kb.light_typing import Mapping
from kb.results import Record

LIFT_LIMITS = "Do that without --route, KB_ROUTE, --allow, --deny or --public"


class Limit(Record):
    """A caller sees only the pages that each of its limits leaves, so one more can never widen a view."""

    allow: list[str]
    deny: list[str]
    public: bool
    route: str | None = None

    def narrows(self) -> bool:
        return bool(self.allow or self.deny or self.public)


PUBLIC_ONLY = Limit(allow=[], deny=[], public=True)


def routes_in(environ: Mapping[str, str]) -> list[str]:
    return list(filter(None, map(str.strip, environ.get("KB_ROUTE", "").split(","))))


def route_limit(config: Config, name: str) -> Limit:
    routes = config.settings["routes"]
    if name not in routes:
        known = f"It has: {', '.join(routes)}" if routes else "Add [routes.NAME] to its kb.toml"
        raise KbError(f"the wiki {config.root} has no route {name!r} (from --route or KB_ROUTE). {known}")
    return Limit(route=name, **{key: routes[name][key] for key in ("allow", "deny", "public")})
