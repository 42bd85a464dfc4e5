"""Which pages a prompt concerns, if any. Most prompts concern none."""
