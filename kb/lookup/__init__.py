"""From a name or a query to pages."""
