"""Finds out what a task changes by playing it again on a slot, so that no name of a table or a column has to tell.

`running` plays the experiments, `comparing` sets their rows side by side, and `roles` says what each row is.
"""
