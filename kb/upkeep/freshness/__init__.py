"""Which pages their repos, sites or the calendar have left behind."""
