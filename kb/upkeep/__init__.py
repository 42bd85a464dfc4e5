"""What keeps a wiki current and tidy."""
