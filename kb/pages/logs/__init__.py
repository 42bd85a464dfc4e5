"""Which of a log's lines are records, and what a cell may mean."""
