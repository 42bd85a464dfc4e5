"""Which files are pages, and what each one says."""
