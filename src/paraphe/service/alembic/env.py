"""Alembic's entry point. `paraphe.service.migrations` supplies the connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
