"""Alters the real requests of a task on a slot, to learn which of their parts matter and to prove a catalogue."""
