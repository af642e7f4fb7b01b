"""Asks an application's database, and only reads it, which records a mandate speaks of."""
