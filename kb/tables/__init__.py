"""Adding records to logs, and SQL over pages, notes and logs."""
