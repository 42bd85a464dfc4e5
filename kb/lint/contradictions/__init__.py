"""Statements that say nearly the same with another figure, name or negation, for an agent to judge."""
