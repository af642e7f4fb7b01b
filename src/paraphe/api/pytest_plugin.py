"""Gives pytest the `paraphe` fixture. Installing Paraphe registers this plugin."""

from collections.abc import Iterator

import pytest

from paraphe import api


@pytest.fixture(scope="session")
def paraphe() -> Iterator["api.Client"]:
    """Gives a client of the running stack, or of a temporary one that lasts until the last test has ended."""
    with api.connect() as client:
        yield client
