"""Moves and merges: planned on a draft of the wiki, then carried out through a journal."""
