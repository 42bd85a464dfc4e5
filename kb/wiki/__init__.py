"""The public face of the library. Methods import what they need, so a lookup loads only its own part."""
