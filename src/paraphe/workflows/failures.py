"""Turns the errors that a caller's mistake can raise into an InputError that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from paraphe.service.errors import InputError

INSTALL_EXTRAS = "Install Paraphe with its extras: pip install '.[all]'"


@contextmanager
def mistakes_as_input_errors() -> Iterator[None]:
    """Raises InputError in place of an invalid option or setting, a missing package or an unusable file."""
    try:
        yield
    except ValidationError as error:
        raise InputError(_list_faults(error)) from None
    except ModuleNotFoundError as error:
        raise InputError(f"The package {error.name} is missing. {INSTALL_EXTRAS}") from None
    except OSError as error:
        raise InputError(str(error)) from error


def _list_faults(error: ValidationError) -> str:
    """Returns one line for each invalid value. A setting is named by its environment variable."""
    lines = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"]))
        name = f"PARAPHE_{place.upper()}" if error.title == "Settings" else place
        lines.append(f"{name}: {fault['msg']}")
    return "\n".join(lines)
