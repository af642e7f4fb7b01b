"""Holds Comptoir, the demo back office, which is a French order-management application."""
