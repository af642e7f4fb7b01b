"""The numbers, and the forms in which people read them."""
