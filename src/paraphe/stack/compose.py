"""Asks a Compose stack on this machine for its secrets and its ports."""

import re
import shutil
import subprocess
from collections import defaultdict
from urllib.parse import urlsplit

from paraphe.service.settings import SERVICES

_COLUMNS = '{{.Label "com.docker.compose.project"}} {{.Label "com.docker.compose.service"}} {{.ID}} {{.Ports}}'
_SECRETS = (
    "from paraphe.service.settings import Settings as S; print(S().api_token()); print(S().clerk_password())"
)


def _docker(*arguments: str) -> list[str]:
    return subprocess.run(["docker", *arguments], capture_output=True, text=True).stdout.splitlines()


def settings_of(url: str) -> dict[str, str]:
    """Returns the addresses and secrets of the Compose stack whose evaluator is at `url`, or nothing if there is none."""
    if not shutil.which("docker") or urlsplit(url).hostname not in ("127.0.0.1", "localhost"):
        return {}
    urls: dict[str, dict[str, str]] = defaultdict(dict)
    evaluator = None
    for line in _docker("ps", "--format", _COLUMNS):
        if (found := re.match(r"(\S+) (\S+) (\S+) .*?:(\d+)->", line)) and found[2] in SERVICES:
            project, service, container, port = found.groups()
            urls[project][f"{service}_url"] = f"http://127.0.0.1:{port}"
            if service == "evaluator" and int(port) == urlsplit(url).port:
                evaluator = project, container
    if evaluator is None or len(secrets := _docker("exec", evaluator[1], "python", "-c", _SECRETS)) != 2:
        return {}
    return urls[evaluator[0]] | {"token": secrets[0], "backoffice_password": secrets[1]}
