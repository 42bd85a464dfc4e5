"""The cached Tantivy index: keeping it current and reading it."""
