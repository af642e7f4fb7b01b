"""Checks what the chart renders for several sets of values. It needs Helm, so `.ci/chart` runs it and `make test` does not."""

import base64
import json
import subprocess
import tomllib
from functools import cache
from pathlib import Path

import pytest
import yaml

from paraphe.service.settings import Settings

CHART = Path(__file__).with_name("paraphe")
ROOT = Path(__file__).parents[2]
EXTERNAL = """
postgres:
  external: {host: db.example, port: 6432, user: admin, existingSecret: rds, passwordKey: pw, sslmode: verify-full, caSecret: ca}
existingSecret: mine
model: {existingSecret: keys}
"""
APPLICATION = """
application:
  image: shop:1
  slots: 3
  database: {host: shop-db, port: 5433, name: shop, user: tester, password: "p@ss w/rd", parameters: sslmode=require}
"""
PUBLISHED = """
image: {registry: images.example/team/, tag: "7", pullSecrets: [{name: pull}]}
ingress: {enabled: true, evaluatorHost: reports.example, consoleHost: console.example, tlsSecret: tls}
model: {env: {GEMINI_API_KEY: the-key}}
settings: {PARAPHE_TASK_TIMEOUT: 1000000, PARAPHE_UPSTREAM_PROXY_BYPASS: intranet}
worker: {replicas: null, env: [{name: PARAPHE_TASK_TIMEOUT, value: "5"}]}
"""
SMALL = """
trialAgent: {replicas: 0}
metrics: {enabled: false}
networkPolicy: {enabled: false}
"""
every_set = pytest.mark.parametrize(
    "values",
    ["", EXTERNAL, APPLICATION, PUBLISHED, SMALL],
    ids=["default", "external", "application", "published", "small"],
)


def helm(*arguments, values=""):
    return subprocess.run(["helm", *arguments, "--values", "-"], input=values, capture_output=True, text=True)


@cache
def render(values="", release="paraphe"):
    done = helm("template", release, CHART, "--kube-version", "1.30.0", values=values)
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.load_all(done.stdout, yaml.CSafeLoader) if each]


def of_kind(values, *kinds):
    """Returns the objects of these kinds, by the part of the stack that each belongs to."""
    found = (each for each in render(values) if each["kind"] in kinds)
    return {each["metadata"]["labels"]["app.kubernetes.io/component"]: each for each in found}


def pods(values=""):
    workloads = of_kind(values, "Deployment", "StatefulSet", "Job", "Pod")
    return {part: each["spec"].get("template", each) for part, each in workloads.items()}


def containers(pod):
    return [*pod["spec"]["containers"], *pod["spec"].get("initContainers", [])]


def variables(pod):
    return {each["name"]: each.get("value", each.get("valueFrom")) for each in containers(pod)[0]["env"]}


def secret_owners(container):
    paths = (Path(mount["mountPath"]) for mount in container["volumeMounts"])
    return {path.parts[3] for path in paths if path.is_relative_to("/state/secrets")}


def may_call(values, caller, callee, port):
    """Returns whether the policies let one part open a TCP port of another. None stands for a host outside the release."""

    def allows(part, direction, peers, other):
        policy = of_kind(values, "NetworkPolicy").get(part)
        if policy is None or direction not in policy["spec"]["policyTypes"]:
            return True
        rules = policy["spec"].get(direction.lower()) or []
        return any(has_port(rule) and has_peer(rule.get(peers), other) for rule in rules)

    def has_port(rule):
        ranges = (each for each in rule.get("ports", []) if each.get("protocol", "TCP") == "TCP")
        return "ports" not in rule or any(r["port"] <= port <= r.get("endPort", r["port"]) for r in ranges)

    def has_peer(peers, part):
        own = (peer["podSelector"] for peer in peers or [] if "podSelector" in peer)
        return not peers or any(part in selector["matchExpressions"][0]["values"] for selector in own)

    return allows(caller, "Egress", "to", callee) and allows(callee, "Ingress", "from", caller)


@every_set
def test_the_chart_passes_its_lint(values):
    done = helm("lint", "--strict", CHART, values=values)
    assert done.returncode == 0, done.stdout


def test_the_chart_is_for_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@every_set
def test_every_pod_is_restricted_and_asks_for_resources(values):
    for pod in pods(values).values():
        context = pod["spec"]["securityContext"]
        assert context["runAsNonRoot"] and context["runAsUser"] > 0
        assert context["seccompProfile"] == {"type": "RuntimeDefault"}
        assert pod["spec"]["automountServiceAccountToken"] is pod["spec"]["enableServiceLinks"] is False
        for container in containers(pod):
            assert container["securityContext"]["allowPrivilegeEscalation"] is False
            assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
            assert container["resources"]["requests"].keys() == {"cpu", "memory"}


@every_set
def test_every_service_has_a_probe_and_every_mount_a_volume(values):
    for workload in of_kind(values, "Deployment", "StatefulSet").values():
        assert "readinessProbe" in workload["spec"]["template"]["spec"]["containers"][0]
    for pod in pods(values).values():
        volumes = {volume["name"] for volume in pod["spec"].get("volumes", [])} | {"data"}
        assert {mount["name"] for each in containers(pod) for mount in each.get("volumeMounts", [])} <= volumes


@every_set
def test_each_variable_is_a_setting_that_paraphe_reads(values):
    known = {f"PARAPHE_{name.upper()}" for name in Settings.model_fields} | {"HOME"}
    for part, pod in pods(values).items():
        if part not in ("postgres", "application", "clone"):
            assert variables(pod).keys() <= known
            assert all(isinstance(value, str) for value in variables(pod).values())


@pytest.mark.parametrize("values", ["", EXTERNAL], ids=["default", "external"])
def test_each_pod_gets_the_secrets_that_compose_gives_it(values):
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    in_compose = {"setup": "init", "trial-agent": "agent"}
    for part in ("setup", "evaluator", "worker", "agent", "trial-agent", "browser", "backoffice"):
        volumes = services[in_compose.get(part, part)]["volumes"]
        expected = {volume.partition(":")[0].removeprefix("secrets-") for volume in volumes}
        assert secret_owners(containers(pods(values)[part])[0]) == expected, part
    (secret,) = (each["secret"] for each in pods(values)["browser"]["spec"]["volumes"] if "secret" in each)
    assert [item["key"] for item in secret["items"]] == ["token"]


@pytest.mark.parametrize("values", [EXTERNAL, PUBLISHED], ids=["existing", "inline"])
def test_only_the_agents_get_the_models_key(values):
    given = {part for part, pod in pods(values).items() if any(each.get("envFrom") for each in containers(pod))}
    assert given == {"agent", "trial-agent"}
    assert "the-key" not in json.dumps(pods(values))


def test_a_new_key_restarts_the_agents():
    assert pods(PUBLISHED)["agent"] != pods(PUBLISHED.replace("the-key", "another"))["agent"]


def test_generated_secrets_differ_and_outlive_an_uninstall():
    secret = of_kind("", "Secret")["secrets"]
    assert len(set(secret["data"].values())) == len(secret["data"]) == 9
    assert secret["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}
    manual = (ROOT / "docs/kubernetes.md").read_text()
    assert all(key in manual for key in secret["data"])


def test_with_existing_secrets_each_rendering_is_the_same():
    assert not of_kind(EXTERNAL, "Secret")
    assert render.__wrapped__(EXTERNAL) == render(EXTERNAL)


def test_an_external_postgres_takes_the_place_of_the_charts():
    assert "postgres" not in of_kind(EXTERNAL, "StatefulSet", "Service", "NetworkPolicy")
    setup = variables(pods(EXTERNAL)["setup"])
    assert (setup["PARAPHE_POSTGRES"], setup["PARAPHE_POSTGRES_ADMIN"]) == ("db.example:6432", "admin")
    assert setup["PARAPHE_POSTGRES_PARAMETERS"] == "sslmode=verify-full&sslrootcert=/etc/postgres-ca/ca.crt"
    assert [part for part, pod in pods(EXTERNAL).items() if '"rds"' in json.dumps(pod)] == ["setup"]


def test_a_service_with_a_database_waits_for_the_one_job_that_migrates():
    commands = {part: [each.get("command") for each in containers(pod)] for part, pod in pods().items()}
    assert [part for part, each in commands.items() if "provision" in (each[0] or [])] == ["setup"]
    assert {part: each[1][-1] for part, each in commands.items() if len(each) > 1} == {
        "evaluator": "evaluator",
        "worker": "evaluator",
        "agent": "agent",
        "trial-agent": "agent",
        "backoffice": "backoffice",
    }


def test_a_job_that_changes_gets_another_name():
    names = {of_kind(values, "Job")["setup"]["metadata"]["name"] for values in ("", "image: {tag: next}")}
    assert len(names) == 2


def test_replicas_are_reached_one_by_one_and_the_live_agent_is_single():
    services = of_kind("", "Service")
    assert {part for part, each in services.items() if each["spec"].get("clusterIP") == "None"} == {
        "browser",
        "trial-agent",
    }
    assert of_kind("", "StatefulSet")["agent"]["spec"]["replicas"] == 1
    assert "replicas" not in of_kind(PUBLISHED, "Deployment")["worker"]["spec"]
    assert "trial-agent" not in pods(SMALL)
    assert "PARAPHE_TRIAL_AGENT_URL" not in variables(pods(SMALL)["worker"])


def test_settings_reach_the_services_and_a_parts_own_variable_wins():
    rendered = pods(PUBLISHED)
    assert variables(rendered["agent"])["PARAPHE_TASK_TIMEOUT"] == "1000000"
    assert variables(rendered["worker"])["PARAPHE_TASK_TIMEOUT"] == "5"
    bypass = variables(rendered["browser"])["PARAPHE_UPSTREAM_PROXY_BYPASS"]
    assert bypass == "paraphe-backoffice,paraphe-application,intranet"
    assert containers(rendered["worker"])[0]["image"] == "images.example/team/paraphe-evaluator:7"


def test_the_ingress_publishes_the_reports_and_the_console():
    assert not of_kind("", "Ingress")
    rules = of_kind(PUBLISHED, "Ingress")["ingress"]["spec"]["rules"]
    backends = {rule["host"]: rule["http"]["paths"][0]["backend"]["service"]["name"] for rule in rules}
    assert backends == {"reports.example": "paraphe-evaluator", "console.example": "paraphe-agent"}
    assert variables(pods(PUBLISHED)["agent"])["PARAPHE_CONSOLE_URL"] == "https://console.example"
    assert may_call(PUBLISHED, None, "evaluator", 8700) and not may_call("", None, "evaluator", 8700)


def test_the_annotations_name_the_port_of_the_metrics():
    for part in ("evaluator", "worker", "agent", "trial-agent", "browser", "backoffice"):
        pod = pods()[part]
        assert containers(pod)[0]["command"][-1] == pod["metadata"]["annotations"]["prometheus.io/port"]
        assert may_call("", None, part, 9090)
    assert "prometheus" not in json.dumps(render(SMALL))


def test_the_browser_has_no_route_to_any_database():
    assert not may_call("", "browser", "postgres", 5432)
    assert not may_call("networkPolicy: {browserEgress: [{}]}", "browser", "postgres", 5432)
    assert not may_call(EXTERNAL, "browser", None, 6432)
    assert not may_call(APPLICATION, "browser", None, 5433)
    assert not may_call(APPLICATION, "application", "postgres", 5432)
    for port in (1, 443, 5431, 5434, 65535):
        assert may_call(APPLICATION, "browser", None, port)


def test_the_policies_allow_the_calls_of_a_trial():
    agents = ("agent", "trial-agent")
    callers = {
        ("postgres", 5432): ("setup", "evaluator", "worker", "backoffice", *agents),
        ("browser", 8702): ("evaluator", "worker", *agents),
        ("agent", 8701): ("evaluator", "worker", "trial-agent"),
        ("trial-agent", 8701): ("evaluator", "worker", *agents),
        ("backoffice", 8703): ("browser",),
        ("application", 8000): ("browser", "worker"),
        ("evaluator", 8700): ("test",),
    }
    for (callee, port), parts in callers.items():
        assert all(may_call(APPLICATION, caller, callee, port) for caller in parts), callee
        assert not may_call(APPLICATION, None, callee, port), callee


def test_each_copy_of_the_application_gets_its_own_clone():
    rendered = pods(APPLICATION)
    server = "postgresql://tester:$(PARAPHE_SLOT_PASSWORD)@shop-db:5433"
    assert containers(rendered["clone"])[0]["command"] == ["paraphe", "clone", "--count", "3"]
    assert variables(rendered["clone"])["PARAPHE_SLOT_DATABASE"] == f"{server}/shop?sslmode=require"
    own = variables(rendered["application"])["PARAPHE_SLOT_DATABASE"]
    assert own == f"{server}/shop_copy_$(PARAPHE_SLOT_NUMBER)?sslmode=require"
    assert (
        base64.b64decode(of_kind(APPLICATION, "Secret")["application"]["data"]["password"])
        == b"p%40ss%20w%2Frd"
    )
    assert json.loads(variables(rendered["evaluator"])["PARAPHE_COPIES"]) == {
        "shop-db:5433/shop": [
            {"origin": f"http://paraphe-application-{n}.paraphe-application:8000", "database": f"shop_copy_{n}"}
            for n in range(3)
        ]
    }


def test_a_long_release_name_gives_names_that_kubernetes_takes():
    for each in render(APPLICATION, "r" * 53):
        assert len(each["metadata"]["name"]) <= (52 if each["kind"] == "StatefulSet" else 63)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("workers: {replicas: 2}", "workers"),
        ("agent: {replicas: 2}", "replicas"),
        ("browser: {replicas: 0}", "replicas"),
        ("postgres: {uid: 0}", "uid"),
        ("postgres: {external: {host: 'db:5432', password: x}}", "host"),
        ("postgres: {external: {host: db}}", "needs postgres.external.password"),
        ("postgres: {external: {host: db, password: x, sslmode: verify-ca}}", "needs the server's CA"),
        ("application: {image: shop, database: {password: x}}", "needs application.database.host"),
        ("ingress: {enabled: true}", "An Ingress needs"),
        ("settings: {GEMINI_API_KEY: x}", "would be shown in every pod"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, message):
    done = helm("template", CHART, "--kube-version", "1.30.0", values=values)
    assert done.returncode and message in done.stderr
