"""What waits outside the pages: notes and their harvest, and captured sources."""
