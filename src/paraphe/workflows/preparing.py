"""Gets a pod ready to start. Pods start in no order and share no volume, unlike the containers of Compose."""

import os

from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.stack import readiness
from paraphe.workflows.dialogue import Dialogue


def prepare_to_start(name: str, dialogue: Dialogue) -> None:
    """Waits until a service's database is set up, or an application's clone is made. An agent also gets its files."""
    if name == "application":
        url = os.environ.get("PARAPHE_SLOT_DATABASE")
        if not url:
            raise InputError("Set PARAPHE_SLOT_DATABASE to the URL of the clone to wait for.")
        return readiness.wait_out(lambda: readiness.lack_of_clone(url), dialogue.status)
    settings = Settings()
    readiness.wait_out(lambda: readiness.lack_of_service(settings, name), dialogue.status)
    if name == "agent":
        from paraphe.stack.provisioning import write_agent_files  # Only the evaluator's image can import this.

        write_agent_files(settings)
    return None
