"""Defines the `paraphe` command. Each subcommand parses its arguments, calls one workflow and prints.

A subcommand imports its workflow only when it runs, which keeps `--help` quick.
"""
