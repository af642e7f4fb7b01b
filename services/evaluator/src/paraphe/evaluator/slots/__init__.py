"""Adopts a slot's database, journals what is written to it, proves which URL serves it, and resets it."""
