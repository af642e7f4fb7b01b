"""Asks an application's own database, and only reads it, which records a write is about and whether it was made."""
