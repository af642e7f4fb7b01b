"""Writes targets, tasks and attacks from what an application is seen to do. Nothing here calls a model.

`init`, `adopt`, `record`, `play`, `vary` and `attack` each hold the workflow of the command of that name.
"""
