"""Starts a stack whose trials are played by two trial agents, on two loopback addresses of one name."""

import os
import sys
from contextlib import contextmanager
from unittest.mock import patch

import httpx2
import psutil

from paraphe.stack import health, processes
from support.harness import started, until

HOSTS = ("127.0.0.2", "127.0.0.3")
# Python runs this file in each of the stack's processes. Like a DNS cache, it lists a replica that has died too.
_RESOLVER = f"""
import socket

def resolve(host, *arguments, usual=socket.getaddrinfo, **options):
    hosts = {HOSTS} if host == "trial-agents.test" else [host]
    return [entry for each in hosts for entry in usual(each, *arguments, **options)]

socket.getaddrinfo = resolve
"""


class TrialAgents:
    """Starts the trial agents of a stack, and finds the one that holds a task."""

    def __init__(self, stack, port):
        self._stack, self._port, self.processes = stack, port, {}

    def start_missing(self):
        environment = psutil.Process(self._stack.stack.processes["agent"].pid).environ()
        command = [sys.executable, "-P", "-m", "paraphe.cli", "serve", "trial-agent", "--port", str(self._port)]
        for host in HOSTS:
            if host not in self.processes or self.processes[host].poll() is not None:
                own = environment | {"PARAPHE_HOST": host}
                self.processes[host] = processes.spawn(command, self._stack.stack.log(host), env=own)
        until(lambda: all(health.is_up(self.url(host), "trial-agent") for host in HOSTS), 120)

    def url(self, host):
        return f"http://{host}:{self._port}"

    def client(self, host):
        headers = self._stack.agent.headers
        return httpx2.Client(base_url=self.url(host), headers=headers, timeout=120, trust_env=False)

    def holder_of(self, task_id):
        ((url,),) = self._stack.sql("agent", "SELECT holder_url FROM tasks WHERE id = %s", task_id)
        return httpx2.URL(url).host


@contextmanager
def stack_with_trial_agents(folder):
    (folder / "sitecustomize.py").write_text(_RESOLVER)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    (port,) = processes.free_ports(1)
    with (
        patch.dict(os.environ, PYTHONPATH=path),
        started(
            trial_agent_url=f"http://trial-agents.test:{port}", lease_seconds=5, drain_seconds=120
        ) as stack,
    ):
        agents = TrialAgents(stack, port)
        try:
            yield stack, agents
        finally:
            processes.stop(*agents.processes.values())
