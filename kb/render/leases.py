"""Leases as text."""

from __future__ import annotations

import kb
from kb.text.terminal import rows
from kb.text.wording import lease_terms


def render_leases(leases: list[kb.Lease]) -> str:
    return rows([f"{lease.path} is {lease_terms(lease)}." for lease in leases]) or "No page is leased."
