"""Changing pages: edits, moves and merges, each made whole or not at all."""
