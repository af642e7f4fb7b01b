"""What every service needs: its server and clients, database, migrations, logs, settings and errors."""
