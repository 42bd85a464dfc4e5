"""Wiring kb into agents, schedulers and shells, and having an agent follow a playbook."""
