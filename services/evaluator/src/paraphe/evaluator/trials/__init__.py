"""One trial: its player, its attempts and their evidence."""
