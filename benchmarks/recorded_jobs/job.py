"""Describes an application and its jobs to the `recording` benchmark."""

from collections.abc import Callable
from dataclasses import dataclass

from playwright.sync_api import Page

Script = Callable[[Page], None]


@dataclass
class Job:
    """Holds a task's wording, with two right ways to do it and two wrong ones. Each starts just after the login."""

    kind: str
    wording: str
    right: Script
    second_route: Script
    other_record: Script
    other_value: Script


@dataclass
class Application:
    """Describes one application of the `examples` folder."""

    example: str
    """This is the name of its folder."""
    prefix: str
    """This starts the names of its variables. In lower case, it is the function of `run.py` that serves it."""
    user: str
    log_in: Callable[[Page, str], None]
    jobs: list[Job]
