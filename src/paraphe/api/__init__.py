"""Offers Paraphe's public Python interface, which docs/python.md describes. No other module is public."""

from importlib import import_module
from typing import TYPE_CHECKING

from paraphe.service.errors import InputError, ParapheError

if TYPE_CHECKING:
    from paraphe.api.client import Client, connect
    from paraphe.api.results import Run, Summary, Trial
else:
    _MODULES = {
        "Client": "client",
        "connect": "client",
        "Run": "results",
        "Summary": "results",
        "Trial": "results",
    }

    def __getattr__(name: str) -> object:
        """Imports a public name at its first use, since pytest loads this package at every start."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from paraphe.workflows.failures import mistakes_as_input_errors

        with mistakes_as_input_errors():
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Client", "InputError", "ParapheError", "Run", "Summary", "Trial", "connect"]
