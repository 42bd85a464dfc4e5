"""What kb has set up, kept between runs, since most of the files that it changes have no room to say so."""

import os
from typing import Any

import orjson

from kb.base.files import make_private_dir, read_whole, write_atomic
from kb.base.places import data_home, setup_file
from kb.errors import FailsAs, KbError

RECEIPT_VERSION = 2
# Raise it when set-up writes something new, so that doctor knows an earlier one from a broken one.
EDITION = 1
Receipt = dict[str, Any]
# One wiki in one place, which is an agent's folder or a target's name. It has its `target`, the `runner`
# that it was given, and for an agent `mcp`, `limits`, `skills`, and what was `added` to each of its lists.
# `edition` is that of its set-up. While an edit is left to the user, it has `manual` or `removed`.
# Lookups read `target`, `limits`, `registered_only` and the wiki's `name` too: see search/bounds.py.
Wiring = dict[str, Any]


def _blank() -> Receipt:
    return {"version": RECEIPT_VERSION, "created": [], "playbooks": {}, "wikis": {}, "filled": {}}


def read_receipt() -> Receipt:
    blank = _blank()
    if not os.path.lexists(setup_file()):
        return blank
    with FailsAs(f"cannot read {setup_file()}", "Nothing was changed; check that path"):
        data = read_whole(setup_file())
    try:
        receipt = dict(orjson.loads(data))
        receipt.setdefault("filled", {})  # earlier releases did not keep it
        if receipt["version"] == 1:
            receipt = _from_version_1(receipt)
        is_whole = all(type(receipt[key]) is type(blank[key]) for key in blank) and all(
            isinstance(wiring, dict) for places in receipt["wikis"].values() for wiring in places.values()
        )
        if receipt["version"] == RECEIPT_VERSION and is_whole:
            return receipt
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise KbError(f"{setup_file()} is damaged, or from a newer kb. Upgrade kb, or move the file away")


def _from_version_1(receipt: Receipt) -> Receipt:
    """That had, for each agent's folder, the inbox that it had opened for each wiki."""
    wikis: dict[str, dict[str, Wiring]] = {}
    for folder, inboxes in receipt.pop("agents").items():
        for root, inbox in inboxes.items():
            added = {"inbox": [inbox] if inbox else []}
            wikis.setdefault(root, {})[folder] = {"skills": f"{folder}/skills", "added": added}
    return {**receipt, "version": RECEIPT_VERSION, "wikis": wikis}


def save_receipt(receipt: Receipt) -> None:
    receipt["wikis"] = {root: places for root, places in receipt["wikis"].items() if places}
    if receipt == read_receipt():
        return
    if receipt == _blank():
        os.unlink(setup_file())
    else:
        make_private_dir(data_home())
        write_atomic(setup_file(), orjson.dumps(receipt, option=orjson.OPT_INDENT_2) + b"\n")
