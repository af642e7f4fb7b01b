"""Holds what every service needs: its server and clients, database, migrations, logs, settings, secrets and errors."""
