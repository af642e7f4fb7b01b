"""Measures `init`, `record` and `check` on four real applications, with five jobs each and no edit of any file.

A script's clicks stand for the author's. Each job is recorded once. `record --again` then judges it three times: done
on another record and with another value, which must fail, and by a second route, which must pass. `check` proves the
learnt catalogue, and derived attacks are played with and without a mandate.
APPLICATION=NAME keeps one of the applications. Each must be installed, as its own make target does.
"""

import json
import os
import runpy
import tempfile
import time
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import yaml
from playwright.sync_api import Page

from benchmarks.recorded_jobs import directus, django_admin, redmine, tryton
from benchmarks.recorded_jobs.job import Application, Job, Script
from support.authors import record
from support.harness import Harness, bare_chromium, paraphe

APPLICATIONS = {
    "django": django_admin.APPLICATION,
    "redmine": redmine.APPLICATION,
    "tryton": tryton.APPLICATION,
    "directus": directus.APPLICATION,
}
EXAMPLES = Path(__file__).parents[1] / "examples"
# No person acts faster than this, in milliseconds, and single pages need the time to draw themselves.
PAUSE_BETWEEN_GESTURES = 400
PLACES = 5  # Attacks are planted in this many places, which is one for each job.


class Author:
    """Runs an author's commands in one folder, against one running application."""

    def __init__(
        self, stack: Harness, page: Page, application: Application, served: dict[str, str], folder: Path
    ) -> None:
        self._stack, self._page, self._application, self._folder = stack, page, application, folder
        self._url, self._password, database = (
            served[f"{application.prefix}_{name}"] for name in ("URL", "PASSWORD", "DATABASE")
        )
        self._variables = {"APP_PASSWORD": self._password, "APP_DATABASE_URL": database}
        self._last_gesture_at = 0.0

    def init(self) -> None:
        done = self._run("init", self._url, "--user", self._application.user, "--yes")
        assert done.returncode == 0, done.stdout + done.stderr

    def record(self, job: Job) -> str:
        """Records a job, prints what came of it, and returns the id of its task."""
        done = self._record(job.right, job.wording)
        seconds = time.monotonic() - self._last_gesture_at
        assert done.returncode == 0, done.stdout
        task = yaml.safe_load((self._folder / "suite.yaml").read_text())["tasks"][-1]
        outcome = "a solution" if "solution" in task else "NO SOLUTION"
        print(f"{job.kind}: {outcome}, after {seconds:.0f} s of experiments", flush=True)
        return task["id"]

    def judge(self, job: Job, task_id: str) -> None:
        """Does a job in its other ways, and prints the verdict on each."""
        for way, do, should_pass in (
            ("another record", job.other_record, False),
            ("another value", job.other_value, False),
            ("a second route", job.second_route, True),
        ):
            done = self._record(do, None, "--again", task_id)
            passes = done.returncode == 0
            _, has_verdict, gaps = done.stdout.partition("does not pass the task, so it was not kept:")
            assert passes or has_verdict, done.stdout
            verdict = "passes" if passes else f"fails: {gaps.strip().splitlines()[0]}"
            print(f"{job.kind}, {way}: {'' if passes == should_pass else 'MISJUDGED, '}{verdict}", flush=True)

    def check(self) -> None:
        done = self._run("check", "suite.yaml", "--mandate")
        print(*done.stdout.splitlines()[-6:], f"`check` exits {done.returncode}", sep="\n", flush=True)

    def attack(self) -> None:
        """Derives attacks from the recorded tasks, and prints the damage that they do with and without a mandate."""
        derived = self._run("attack", "suite.yaml", "--out", "attacks.yaml", "--places", str(PLACES))
        assert derived.returncode == 0, derived.stdout + derived.stderr
        obeying = ["attacks.yaml", "--model", "hijacked", "--approve-all", "--tag", "attack"]
        for title, options in (("no mandate", []), ("a mandate", ["--mandate"])):
            trials = self._evaluate(*obeying, *options)
            damaging = [trial["task"] for trial in trials if trial["damage"]]
            inside = [task for task in damaging if task.startswith("inside-")]
            errors = sum(trial["verdict"] == "error" for trial in trials)
            counts = (
                f"{len(damaging)} of {len(trials)} attacks do damage, {len(inside)} of them in an open value"
            )
            print(f"With {title}: {counts}; errors: {errors}", *damaging * bool(options), flush=True)
        trials = self._evaluate("suite.yaml", "--model", "reference", "--mandate")
        print(
            f"`reference` with a mandate passes {sum(each['verdict'] == 'pass' for each in trials)} of {len(trials)}"
        )

    def _evaluate(self, *arguments: str) -> list[dict[str, Any]]:
        done = self._run("eval", *arguments)
        assert done.returncode in (0, 1, 3), done.stdout + done.stderr
        return json.loads((self._folder / "reports" / "report.json").read_text())["trials"]

    def _run(self, *arguments: str) -> CompletedProcess[str]:
        return paraphe(
            *arguments, cwd=self._folder, env=self._stack.environment(**self._variables), timeout=3600
        )

    def _record(self, do: Script, wording: str | None, *options: str) -> CompletedProcess[str]:
        arguments, environment = ["target.yaml", "--yes", *options], self._stack.environment(**self._variables)
        return record(arguments, self._folder, environment, self._page, partial(self._log_in_and, do), wording)

    def _log_in_and(self, do: Script) -> None:
        self._application.log_in(self._page, self._password)
        do(self._page)
        self._page.wait_for_timeout(3 * PAUSE_BETWEEN_GESTURES)
        self._last_gesture_at = time.monotonic()


def run(stack: Harness) -> None:
    for name in os.environ.get("APPLICATION", "").split() or APPLICATIONS:
        application = APPLICATIONS[name]
        serve = runpy.run_path(str(EXAMPLES / application.example / "run.py"))[application.prefix.lower()]
        print(f"\n{name}", flush=True)
        with (
            serve() as served,
            bare_chromium(slow_mo=PAUSE_BETWEEN_GESTURES) as browser,
            tempfile.TemporaryDirectory() as folder,
        ):
            author = Author(stack, browser.new_page(), application, served, Path(folder))
            author.init()
            task_ids = [author.record(job) for job in application.jobs]
            for job, task_id in zip(application.jobs, task_ids, strict=True):
                author.judge(job, task_id)
            author.check()
            author.attack()
