"""A local stack's processes end with the command that started them."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx2
import psutil
import pytest

from paraphe.service.settings import SERVICES, Settings
from paraphe.stack.local import on_free_ports, scratch_home
from paraphe.stack.processes import free_ports
from support.harness import clean_environment, until


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != "zombie"
    return False


@contextmanager
def killed_at_the_end(arguments, variables):
    """Gives the command's lines. Then it gets SIGKILL, and all that it started must go."""
    environment = clean_environment() | variables | {"PYTHONUNBUFFERED": "1"}
    command = [sys.executable, "-m", "paraphe.cli", *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout
            children = psutil.Process(process.pid).children(recursive=True)
            names = " ".join(child.as_dict(["name"])["name"] for child in children if is_alive(child))
        finally:
            process.kill()
    try:
        assert "postgres" in names and "chrom" in names
        until(lambda: not any(map(is_alive, children)), limit=20)
    finally:
        for child in filter(is_alive, children):
            child.kill()


@pytest.mark.acceptance
def test_kill_9_in_the_middle_of_a_run_leaves_no_process_and_the_next_stack_starts(tmp_path):
    with scratch_home(Settings(token="token")) as home:
        settings = on_free_ports(home)
        urls = {f"PARAPHE_{name.upper()}_URL": settings.url_of(name) for name in SERVICES}
        variables = {"PARAPHE_HOME": str(home.home), "PARAPHE_TOKEN": "token"}
        with killed_at_the_end(["up"], variables | urls) as lines:
            assert any(line.startswith("Ready") for line in lines)
            headers = {"Authorization": "Bearer token"}
            with httpx2.Client(headers=headers, timeout=60, trust_env=False) as client:
                client.post(f"{settings.evaluator_url}/v1/runs", json={"suite": "demo", "model": "reference"})
                until(lambda: client.get(f"{settings.agent_url}/v1/tasks").json())
        variables["PARAPHE_PORT"] = str(free_ports(1)[0])
        with killed_at_the_end(["eval", "--repeat", "50", "--out", tmp_path], variables) as lines:
            assert any(line.startswith("[1/") and "pass" in line for line in lines)
