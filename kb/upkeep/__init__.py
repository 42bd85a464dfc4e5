"""Keeping a wiki well: freshness, the card, the morning job, the doctor and usage."""
