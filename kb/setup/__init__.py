"""Wiring kb into a machine: the default wiki, schedules, agents and the shell."""

from kb.setup.init import InitReport, init_wiki
from kb.setup.plan import Step
from kb.setup.targets import TARGETS, SetupReport, set_up

__all__ = ["TARGETS", "InitReport", "SetupReport", "Step", "init_wiki", "set_up"]
