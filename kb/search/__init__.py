"""From a name, a query or a filter to pages and their passages."""
