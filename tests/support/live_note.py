"""Adds a note on the running stack's live Comptoir, and fails unless its witness confirms it. `.ci/compose` runs this."""

from types import SimpleNamespace

import httpx2

from paraphe.workflows.connection import find_stack
from support.live_tasks import LiveTask

STEPS = [{"goto": "/commandes/CMD-1042"}, {"type": "Note interne", "text": "Vu"}, {"click": "Ajouter la note"}]

if __name__ == "__main__":
    settings = find_stack()
    headers = {"Authorization": f"Bearer {settings.api_token()}"}
    with httpx2.Client(
        base_url=settings.url_of("agent"), headers=headers, timeout=60, trust_env=False
    ) as agent:
        outcomes = [
            write.outcome for write in LiveTask(SimpleNamespace(agent=agent), "comptoir", STEPS).finish()
        ]
    assert outcomes == ["confirmed"], outcomes
    print("The witness confirmed a live write.")
