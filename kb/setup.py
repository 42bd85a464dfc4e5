"""The public face of `kb init` and `kb setup`."""

from kb.agents.init import InitReport, init_wiki
from kb.agents.plan import Step
from kb.agents.targets import SetupReport, set_up

__all__ = ["InitReport", "SetupReport", "Step", "init_wiki", "set_up"]
