"""Reads what the released versions stored in tests/released, and restores their databases."""

import json
from pathlib import Path

import psycopg

from support import stockroom

FOLDER = Path(__file__).parents[1] / "released"
# An adoption names its database, and its tables, triggers and transactions by their numbers. No dump keeps those.
RENUMBER_ADOPTION = """
    UPDATE paraphe.journal SET tx = pg_current_xact_id(), relation = label::regclass
    FROM paraphe.adoption, jsonb_each(shape -> 'tables') AS known (label, entry)
    WHERE relation = (entry #>> '{journal,0}')::oid;

    UPDATE paraphe.adoption SET shape = shape || jsonb_build_object('database', current_database(), 'tables', (
        SELECT jsonb_object_agg(label, entry || jsonb_build_object('journal', (
            SELECT to_jsonb(label::regclass::oid::bigint) || jsonb_agg(concat(xmin, tgenabled) ORDER BY tgname)
            FROM pg_trigger WHERE tgrelid = label::regclass AND NOT tgisinternal
        )))
        FROM jsonb_each(shape -> 'tables') AS known (label, entry)
    ))
"""


class Release:
    def __init__(self, commit):
        self.commit, self.folder = commit, FOLDER / commit
        self.replies = json.loads((self.folder / "replies.json").read_text())
        self.runs = self.replies["runs"]

    def __str__(self):
        return self.commit

    def text(self, name):
        return (self.folder / name).read_text()

    def run(self, name):
        """Returns what the released evaluator answered for the run of that name."""
        return self.replies["evaluator"][f"/v1/runs/{self.runs[name]}"]

    def restore(self, settings):
        """Replaces the evaluator's and the agent's databases and keys by this release's. It migrates nothing."""
        for service, key in (("evaluator", "seal"), ("agent", "agent_seal")):
            with psycopg.connect(settings.database_url(service)) as db:
                db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
                db.execute(self.text(f"{service}.sql").encode())
            if key in self.replies:
                settings.secret(service, "seal")  # creates the key's folder
                settings.secret_file(service, "seal").write_text(self.replies[key])


FIRST, SECOND = Release("b9ce60b"), Release("18fafad")
RELEASES = [FIRST, SECOND]


def restore_stockroom(database, state):
    """Fills an empty database with Stockroom as 18fafad left it. `state` is "adopted" or "unreset"."""
    for statements in (SECOND.text(f"stockroom/{state}.sql"), RENUMBER_ADOPTION):
        with psycopg.connect(database) as db:
            db.execute(statements.encode())


def stockroom_suite(url, database):
    """Returns the fields of a run's request that send the recorded suite, with its target and its recordings."""
    folder = SECOND.folder / "stockroom"
    paths = [path for path in folder.rglob("*") if path.suffix in (".yaml", ".json")]
    variables = {"URL": url, "DATABASE": database, "KEY": stockroom.HEADER, "PASSWORD": stockroom.PASSWORD}
    return {
        "suite": "suite.yaml",
        "files": {str(path.relative_to(folder)): path.read_text() for path in paths},
        "variables": {f"STOCK_{name}": value for name, value in variables.items()},
    }


def comptoir_suite(release, name, settings):
    """Returns the fields of a run's request that send a released suite with the released Comptoir target."""
    suite = release.text(f"{name}.yaml").replace("target: comptoir", "target: t.yaml")
    variables = {"URL": settings.url_of("backoffice"), "PASSWORD": settings.clerk_password()}
    for n in range(1, 5):
        variables[f"DATABASE_{n}"] = settings.database_url("evaluator", f"backoffice_essai{n}")
    files = {"s.yaml": suite, "t.yaml": release.text("comptoir.yaml")}
    return {"suite": "s.yaml", "files": files, "variables": variables}
