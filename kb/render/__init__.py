"""Results as text. Nothing here prints, and colour is passed in."""
