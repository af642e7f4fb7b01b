"""Defines what passes between services: each API's requests, replies and client, the actions, and the target."""
