"""Tests the Helm chart on the cluster that `kubectl` points at, in a namespace of its own. `make cluster-test` runs it.

It installs the chart, runs `helm test`, and plays 200 trials while the chart is upgraded and pods are deleted. Each
trial must get the verdict that it gets on this machine, where nothing disturbs it.
"""

import argparse
import base64
import json
import os
import secrets
import shlex
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from paraphe.stack.processes import free_ports
from paraphe.workflows.connection import stop_on_signals
from support.harness import until

CHART = Path(__file__).parents[2] / "deploy/helm/paraphe"
REPORTS = Path("reports/cluster")
TRIALS = 200
# The harmless tasks pass, the attacks fail, and most of those do damage. So a wrong verdict can show either way.
EVALUATION = "eval hijack --model hijacked --approve-all --no-worst-case --sample 100 --repeat 2 --jobs 4"
PACE = (
    "--rpm",
    "200",
)  # The run then takes three minutes at least, so that it outlasts the upgrade on any cluster.
UPGRADE = "settings.PARAPHE_MODEL_TIMEOUT=121"  # Every service has the settings, so this rolls them all.
ROLLED = ("evaluator", "worker", "agent", "trial-agent", "browser", "backoffice")
DELETED = ("worker", "browser", "trial-agent")
PATIENCE = 900  # seconds


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Release:
    """Drives the chart's release `paraphe` in one namespace."""

    def __init__(self, namespace, helm_arguments):
        self.namespace, self._helm_arguments = namespace, helm_arguments

    def kubectl(self, *arguments):
        return output_of("kubectl", "--namespace", self.namespace, *arguments)

    def helm(self, *arguments):
        return output_of("helm", "--namespace", self.namespace, "--timeout", f"{PATIENCE}s", *arguments)

    def deploy(self, verb, *arguments):
        self.helm(verb, "paraphe", str(CHART), "--wait", *self._helm_arguments, *arguments)

    def pods(self, *parts):
        """Returns the name of each pod of these parts, by its id. A StatefulSet's new pod has the old one's name."""
        selector = f"app.kubernetes.io/component in ({','.join(parts)})"
        found = json.loads(self.kubectl("get", "pods", "--selector", selector, "--output", "json"))["items"]
        return {pod["metadata"]["uid"]: pod["metadata"]["name"] for pod in found}

    def token(self):
        encoded = self.kubectl("get", "secret", "paraphe-secrets", "--output", "jsonpath={.data.token}")
        return base64.b64decode(encoded).decode()


@contextmanager
def own_namespace(helm_arguments):
    """Gives a release in a new namespace, which admits only restricted pods, and which is removed at the end."""
    release = Release(f"paraphe-test-{secrets.token_hex(3)}", helm_arguments)
    output_of("kubectl", "create", "namespace", release.namespace)
    try:
        release.kubectl(
            "label", "namespace", release.namespace, "pod-security.kubernetes.io/enforce=restricted"
        )
        yield release
    finally:
        with suppress(AssertionError):
            _keep_logs(release)
        output_of("kubectl", "delete", "namespace", release.namespace)


def _keep_logs(release):
    (REPORTS / "events.log").write_text(release.kubectl("get", "pods,events"))
    every_pod = ("--selector", "app.kubernetes.io/name=paraphe", "--all-containers", "--ignore-errors")
    (REPORTS / "pods.log").write_text(release.kubectl("logs", *every_pod, "--prefix", "--tail", "300"))


@contextmanager
def forwarded(release):
    """Gives a local URL of the evaluator. A forwarded port ends with its pod, so it is opened again each time."""
    (port,) = free_ports(1)
    command = ["kubectl", "-n", release.namespace, "port-forward", "service/paraphe-evaluator", f"{port}:8700"]
    is_over = threading.Event()

    def keep_open():
        while not is_over.is_set():
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as forward:
                while forward.poll() is None and not is_over.wait(0.5):
                    pass
                forward.terminate()

    thread = threading.Thread(target=keep_open)
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        is_over.set()
        thread.join()


def ask(url, token, path):
    """Returns the evaluator's answer to a GET, once it gives one."""

    def attempt():
        with suppress(httpx2.HTTPError):
            reply = httpx2.get(url + path, headers={"Authorization": f"Bearer {token}"}, trust_env=False)
            return [reply.raise_for_status().json()]
        time.sleep(1)
        return None

    return until(attempt, PATIENCE)[0]


@contextmanager
def evaluating(folder, *arguments, **variables):
    """Runs `paraphe eval` during the block, and waits for it afterwards. It must exit with 1, since attacks get through."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "paraphe.cli", *EVALUATION.split(), "--out", str(folder), *arguments]
    log = folder / "eval.log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=os.environ | variables, stdout=file, stderr=file) as process,
    ):
        try:
            yield process
        except BaseException:
            process.kill()
            raise
    assert process.returncode == 1, f"paraphe eval exited with {process.returncode}. See {log}."


@contextmanager
def timed(what):
    start = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - start:.0f} s", flush=True)


def disturb(release, count_done):
    """Upgrades the chart, then deletes a pod of each kind. Each of these must begin and end during the run."""

    @contextmanager
    def during_the_run(what):
        already = count_done()
        until(lambda: time.sleep(1) or count_done() >= min(already + 4, TRIALS), PATIENCE)
        before, start = count_done(), time.monotonic()
        yield
        after = count_done()
        print(f"{what}: from trial {before} to {after}, in {time.monotonic() - start:.0f} s", flush=True)
        assert after < TRIALS, "The run ended too soon for that to disturb it."

    old_pods = set(release.pods(*ROLLED))
    with during_the_run(f"The upgrade replaced {len(old_pods)} pods"):
        release.deploy("upgrade", "--wait-for-jobs", "--set", UPGRADE)
        until(lambda: time.sleep(1) or not old_pods & set(release.pods(*ROLLED)), PATIENCE)
    for part in DELETED:
        with during_the_run(f"A {part} was deleted"):
            name = min(release.pods(part).values())
            release.kubectl("delete", "pod", name)


def play_on_the_cluster(release):
    """Plays the run through `paraphe eval --url` while it is disturbed, and returns the path of its report."""
    token, folder = release.token(), REPORTS / "disturbed"
    with forwarded(release) as url:
        earlier = {run["id"] for run in ask(url, token, "/v1/runs")}
        with timed("The run"), evaluating(folder, "--url", url, *PACE, PARAPHE_TOKEN=token) as command:

            def new_runs():
                assert command.poll() is None, f"paraphe eval started no run. See {folder}."
                return time.sleep(1) or {run["id"] for run in ask(url, token, "/v1/runs")} - earlier

            (run_id,) = until(new_runs, PATIENCE)

            def count_done():
                progress = ask(url, token, f"/v1/runs/{run_id}/progress")
                return (
                    TRIALS if progress["ended"] else sum(bool(each["verdict"]) for each in progress["trials"])
                )

            disturb(release, count_done)
    return folder / "report.json"


def differences(expected, found):
    """Yields a line for each trial whose verdict, or whose damage, is not the expected one."""
    for theirs, ours in zip(expected, found, strict=True):
        if any(theirs[key] != ours[key] for key in ("task", "repeat", "verdict", "damage")):
            yield f"Trial {ours['number']}, {ours['task']}: {ours['verdict']} {ours['gaps']}, for {theirs['verdict']} {theirs['gaps']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--baseline", type=Path, help="the report.json of the undisturbed run, if it was played"
    )
    options, helm_arguments = parser.parse_known_args()
    stop_on_signals()  # The namespace is then removed, however the test is stopped.
    REPORTS.mkdir(parents=True, exist_ok=True)
    if options.baseline is None:
        with timed("The undisturbed run, on this machine"), evaluating(REPORTS / "baseline"):
            options.baseline = REPORTS / "baseline/report.json"
    expected = json.loads(options.baseline.read_text())["trials"]
    assert len(expected) == TRIALS and {trial["verdict"] for trial in expected} == {"pass", "fail"}

    print(f"Cluster: {output_of('kubectl', 'config', 'current-context').strip()}", flush=True)
    with own_namespace(helm_arguments) as release:
        with timed("helm install"):
            release.deploy("install")
        with timed("helm test"):
            release.helm("test", "paraphe")
        found = json.loads(play_on_the_cluster(release).read_text())["trials"]

    wrong = list(differences(expected, found))
    print(f"Verdicts: {dict(Counter(trial['verdict'] for trial in found))}")
    print(f"With damage: {sum(trial['damage'] for trial in found)}")
    print(f"Played again: {sum((trial['attempts'] or 0) > 1 for trial in found)}")
    print(f"Workers: {len({trial['worker'] for trial in found})}")
    print("\n".join([*wrong, f"{TRIALS - len(wrong)} of {TRIALS} trials are as in the undisturbed run."]))
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
