"""Leases as text."""

from __future__ import annotations

import kb
from kb.base.phrases import lease_terms
from kb.base.terminal import rows


def render_leases(leases: list[kb.Lease]) -> str:
    return rows([f"{lease.path} is {lease_terms(lease)}." for lease in leases]) or "No page is leased."
