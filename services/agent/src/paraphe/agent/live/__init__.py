"""Holds what real work needs: the registered applications, their witnesses, and the people who may approve writes."""
