"""Holds what every task has: its trace, its budgets, its operator and the ways in which it ends."""
