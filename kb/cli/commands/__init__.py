"""The click commands. kb.cli.options says which module defines which."""
