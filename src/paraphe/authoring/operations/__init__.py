"""Learns a task's operations for the catalogue, and its mandate, by altering its requests on a slot."""
