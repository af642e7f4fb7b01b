"""Lets `python -m paraphe.cli` run the `paraphe` command."""

from paraphe.cli.main import main

main()
