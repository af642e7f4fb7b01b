"""Holds what real work needs: the registered applications and the people who may approve writes."""
