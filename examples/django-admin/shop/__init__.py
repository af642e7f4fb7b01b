"""A stock Django admin. It knows nothing of Paraphe."""
