"""`python -m paraphe.cli`."""

from paraphe.cli.main import main

main()
