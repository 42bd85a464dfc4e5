"""The wiki summed up: the card, the morning job, its status and its health."""
