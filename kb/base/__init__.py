"""What every layer uses: files, locks, git and programs; tokens and names; a wiki's settings."""

__version__ = "0.3.0"
