"""The `paraphe` command."""
