"""Runs the migrations when Alembic asks. `paraphe.service.migrations` supplies the connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
