"""Who is asking: the name on a note or a lease."""

import getpass
import os
from contextlib import suppress
from typing import Any

from kb.base.config import user_settings
from kb.base.encoding import well_formed
from kb.base.phrases import clip
from kb.errors import KbError

_AUTHOR_BYTES = 200


def author_name(given: str | None) -> str:
    author = given or os.environ.get("KB_AUTHOR") or own_setting("author")
    with suppress(KeyError, OSError):  # a container's user may have no name
        author = author or f"{getpass.getuser()}@{os.uname().nodename}"
    return clip(" ".join(well_formed(author or os.uname().nodename).split()), _AUTHOR_BYTES)


def own_setting(key: str) -> Any:
    """A broken config.toml must not cost a note."""
    with suppress(KbError):
        return user_settings()[key]
