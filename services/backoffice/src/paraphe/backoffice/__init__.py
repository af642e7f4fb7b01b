"""Comptoir, the demo back office: a French order-management application."""
