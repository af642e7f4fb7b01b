"""The shop is a stock Django admin, which knows nothing of Paraphe."""
