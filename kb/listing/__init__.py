"""`kb list`: pages by their fields, their links and when they changed. Search takes the same filters."""
