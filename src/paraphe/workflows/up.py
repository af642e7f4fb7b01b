"""Runs the whole stack as local processes, and says how to log in to a stack."""

import time
from contextlib import suppress

from paraphe.service.settings import Settings
from paraphe.stack.local import Stack
from paraphe.web.login_tokens import login_link
from paraphe.workflows.dialogue import Dialogue


def run_until_stopped(dialogue: Dialogue) -> None:
    """Starts the stack, and starts again any service that dies, until Ctrl-C."""
    with suppress(KeyboardInterrupt), Stack(Settings()) as stack:
        dialogue.say(login_links(stack.settings))
        dialogue.say(f"Ready. Logs are in {stack.settings.home / 'logs'}. Ctrl-C stops everything.")
        while True:
            time.sleep(1)
            for name in stack.dead():
                dialogue.say(f"The {name} stopped. Starting it again.", "warning")
                stack.start(name)


def login_links(settings: Settings) -> str:
    """Returns three lines that say how to log in to the reports, the console and the demo back office."""
    from paraphe.backoffice.install import CLERK

    lines = [
        f"{title}:     {login_link(settings.url_of(service), settings.api_token(), service)}"
        for title, service in (("Reports", "evaluator"), ("Console", "agent"))
    ]
    password = settings.backoffice_password or f"in {settings.secret_file('evaluator', 'clerk')}"
    lines.append(f"Back office: {settings.url_of('backoffice')} (login {CLERK}, password {password})")
    return "\n".join(lines)
