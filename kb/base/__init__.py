"""What every layer uses: files, locks, git and programs; tokens and names; a wiki's settings."""
