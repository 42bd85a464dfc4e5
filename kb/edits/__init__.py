"""Changes to one page: what they may not do, and how they keep the rest as it was."""
