"""Reads the `--target` of live work, which is a registered name, a target file or a URL."""

import re
from pathlib import Path

from paraphe.contracts.agent import TARGET_NAME
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.target import Site, Target
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled


def is_target_name(target: str) -> bool:
    """Returns whether this names a bundled or a registered application, rather than a file or a URL."""
    if target in bundled("targets"):
        return True
    return bool(re.fullmatch(TARGET_NAME, target)) and not Path(target).is_file()


def live_session(target: str) -> SessionRequest:
    """Returns the browser session that opens a URL, or the `live` application of a target file."""
    if origin_of(target):
        site = Site(url=target)
        return Target(live=site).session(site, None)
    application = load_target(target, Disk(), None)
    return application.session(application.target.live)
