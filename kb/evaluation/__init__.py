"""How well lookups find their pages."""
