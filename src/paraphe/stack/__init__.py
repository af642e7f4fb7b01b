"""Starts and finds the stack, which is Paraphe's services with their Postgres, as local processes or in Compose."""
