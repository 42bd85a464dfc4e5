"""Bytes to text, text to names and tokens."""
