"""Reads the `--target` of live work, which is a registered name, a target file or a URL."""

import re
from pathlib import Path

from paraphe.contracts.agent import TARGET_NAME, LiveApplication, TaskRequest
from paraphe.contracts.target import LiveSite, Target
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk, bundled


def is_target_name(target: str) -> bool:
    """Returns whether this names a bundled or a registered application, rather than a file or a URL."""
    if target in bundled("targets"):
        return True
    return bool(re.fullmatch(TARGET_NAME, target)) and not Path(target).is_file()


def live_application(target: str) -> LiveApplication:
    """Returns the application at a URL, or the `live` one of a target file."""
    if origin_of(target):
        return Application(target, Target(live=LiveSite(url=target)), None).live
    return load_target(target, Disk(), None, live=True).live


def aim_at(request: TaskRequest, application: LiveApplication) -> None:
    """Makes a task work on an application that is not registered."""
    request.session, request.database, request.jobs = (
        application.session,
        application.database,
        application.jobs,
    )
