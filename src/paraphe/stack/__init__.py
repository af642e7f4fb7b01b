"""Running the stack: processes, Postgres, Compose and provisioning."""
