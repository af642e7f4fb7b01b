"""Defines the language of a task's `changes`, and how values are compared. It needs no database."""
