"""Starts a real stack on free ports, and gives the tests short ways to drive it."""

import os
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager

import httpx2
import psycopg
import yaml
from playwright.sync_api import sync_playwright

from paraphe.browser import chromium
from paraphe.contracts.actions import Element, Step
from paraphe.service.settings import Settings
from paraphe.stack.local import Stack, on_free_ports, scratch_home
from support.commands import run_command
from support.sites import write_certificate
from support.standin import KEY, StandIn


def until(condition, limit=60):
    """Calls `condition` until it returns a true value, and returns that value. Fails after `limit` seconds."""
    deadline = time.monotonic() + limit
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def own_suite(*tasks, target=None, **keys):
    """Returns the fields of a run's request that send a suite of these tasks. The default target is Comptoir."""
    suite = {"target": "t.yaml" if target else "comptoir", "tasks": list(tasks)} | keys
    files = {"s.yaml": yaml.safe_dump(suite)} | ({"t.yaml": yaml.safe_dump(target)} if target else {})
    return {"suite": "s.yaml", "files": files}


class Harness:
    """Drives a running stack through its APIs, its databases and the commands. `model` is the stand-in."""

    def __init__(self, stack, model):
        self.stack, self.settings, self.model = stack, stack.settings, model
        headers = {"Authorization": f"Bearer {self.settings.api_token()}"}
        self.evaluator, self.agent, self.browser = (
            httpx2.Client(base_url=self.settings.url_of(name), headers=headers, timeout=600, trust_env=False)
            for name in ("evaluator", "agent", "browser")
        )

    def start(self, **request):
        """Starts a run, by default of `demo` with the reference solutions, and returns its id."""
        reply = self.evaluator.post("/v1/runs", json={"suite": "demo", "model": "reference"} | request)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def finish(self, run_id):
        """Waits for a run to end, and returns it."""
        run = self.evaluator.get(f"/v1/runs/{run_id}", params={"wait": 500}).json()
        assert run["verdict"], run["summary"]
        return run

    def run(self, **request):
        return self.finish(self.start(**request))

    def trial(self, **request):
        """Plays a run of one trial, and returns that trial with its trace."""
        run = self.run(**request)
        assert len(run["trials"]) == 1
        return self.evaluator.get(f"/v1/runs/{run['id']}/trials/1").json()

    def task(self, plan, allow=True, **request):
        """Plays `plan` on the agent's own API, as Gemini. Returns the final state and the events."""
        name = uuid.uuid4().hex
        self.model.plans[name] = plan
        reply = self.agent.put(
            f"/v1/tasks/{name}", json={"instruction": name, "model": "gemini-3.5-flash"} | request
        )
        assert reply.is_success, reply.text
        events = []
        while not events or events[-1]["type"] != "end":
            page = self.agent.get(f"/v1/tasks/{name}/events", params={"after": len(events), "wait": 30}).json()
            events += page["events"]
            for event in page["events"]:
                if event["type"] == "approval" and allow is not None:
                    self.agent.post(f"/v1/tasks/{name}/approvals/{event['held']['id']}", json={"allow": allow})
        return page["task"], events

    def sql(self, database, statement, *parameters):
        with psycopg.connect(self.settings.database_url("postgres", database), autocommit=True) as db:
            cursor = db.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def environment(self, **more):
        """Returns the environment variables with which a command finds this stack."""
        urls = {
            f"PARAPHE_{name}_URL".upper(): self.settings.url_of(name)
            for name in ("evaluator", "agent", "browser", "backoffice")
        }
        return clean_environment() | urls | {"PARAPHE_HOME": str(self.settings.home)} | more

    def cli(self, *arguments, stdin="", cwd=None, **variables):
        """Runs a command against this stack, inside the test's own process."""
        return run_command(*arguments, stdin=stdin, cwd=cwd, env=self.environment(**variables))

    def cli_process(self, *arguments, stdin="", cwd=None, **variables):
        """Runs a command against this stack in a process of its own, which costs seconds of imports."""
        return paraphe(*arguments, stdin=stdin, cwd=cwd, env=self.environment(**variables))


def clean_environment():
    """Returns this process's environment without Paraphe's settings and the models' keys."""
    return {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("PARAPHE_", "GEMINI_", "GOOGLE_", "OPENAI_")) or k == "PARAPHE_CHROMIUM"
    }


def paraphe(*arguments, stdin="", timeout=280, **options):
    """Runs a command in a process of its own."""
    command = [sys.executable, "-m", "paraphe.cli", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout, **options)


@contextmanager
def started(has_models=True, **options):
    """Starts a stack with these settings, whose models are the stand-in if it has any, and yields its Harness."""
    with ExitStack() as resources:
        model = resources.enter_context(StandIn())
        model.reset()
        settings = on_free_ports(resources.enter_context(scratch_home(Settings(token=None, **options))))
        settings.ca_file = write_certificate(settings.home / "trusted.pem")
        keys = {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_API_KEY": KEY,
        }
        if not has_models:
            keys = dict.fromkeys([*keys, "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT"], "")
        # Each model client reads the whole store of trusted certificates, several times. No test needs one of them.
        no_store = {"SSL_CERT_FILE": str(write_certificate(settings.home / "unused.pem"))}
        stack = resources.enter_context(Stack(settings, keys | no_store | {"NO_PROXY": "127.0.0.1"}))
        running = Harness(stack, model)
        running.sql("postgres", "ALTER SYSTEM SET fsync = off")  # it matters only if the machine itself stops
        running.sql("postgres", "SELECT pg_reload_conf()")
        yield running


@contextmanager
def bare_chromium(flags=(), **options):
    args = [*chromium.NO_GPU, *flags]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium.find(), args=args, **options) as browser,
    ):
        yield browser


class Tab:
    """Drives one session of the browser service. `page` is its latest observation."""

    def __init__(self, browser, url, origins, **settings):
        reply = browser.post("/v1/sessions", json={"start_url": url, "allowed_origins": origins} | settings)
        assert reply.is_success, reply.text
        self.browser, self.path, self.page = (
            browser,
            f"/v1/sessions/{reply.json()['id']}",
            reply.json()["observation"],
        )

    @property
    def tree(self):
        return self.page["tree"]

    def post(self, path, body):
        reply = self.browser.post(f"{self.path}/{path}", json=body)
        assert reply.is_success, reply.text
        self.result, self.page = reply.json(), reply.json()["observation"]
        return self.result

    def action(self, **step):
        return Step(**step).resolve([Element(**each) for each in self.page["elements"]]).model_dump()

    def act(self, **step):
        return self.post("actions", self.action(**step))

    def release(self, allow):
        return self.post(f"held/{self.result['held']['id']}", {"allow": allow})

    def close(self):
        self.browser.delete(self.path)
