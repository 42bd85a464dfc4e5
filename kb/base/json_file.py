"""JSON files that users keep, each with the version of its format."""

import json
from typing import Any

from kb.base.encoding import decode
from kb.base.files import read_whole, write_atomic
from kb.errors import FailsAs, KbError


def read_versioned(file: str, newest: int, example: str) -> dict[str, Any]:
    try:
        with FailsAs(f"cannot read {file}", "Check the path"):
            document = json.loads(decode(read_whole(file)))
    except (ValueError, RecursionError) as error:
        raise KbError(f"{file} is not JSON: {error}. Correct the file") from None
    if not isinstance(document, dict):
        raise KbError(f"{file} must hold one JSON object, such as {example}")
    version = document.get("version", 1)
    if type(version) is not int or version < 1:
        raise KbError(f"{file}: `version` must be a whole number, such as {newest}")
    if version > newest:
        raise KbError(f"{file}: version {version} needs a newer kb. This one reads version {newest}")
    return document


def write_file(file: str, text: str) -> None:
    with FailsAs(f"cannot write {file}", "Choose another place"):
        write_atomic(file, text.encode("utf-8", "backslashreplace"), new_mode=0o666)
