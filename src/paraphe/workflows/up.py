"""`paraphe up`."""

import time
from contextlib import suppress

from paraphe.service.settings import Settings
from paraphe.stack.local import Stack
from paraphe.workflows import connection
from paraphe.workflows.terminal import say


def run_until_stopped() -> None:
    connection.stop_on_signals()
    with suppress(KeyboardInterrupt), Stack(Settings()) as stack:
        connection.print_links(stack.settings)
        say(f"Ready. Logs are in {stack.settings.home / 'logs'}. Ctrl-C stops everything.")
        while True:
            time.sleep(1)
            for name in stack.dead():
                say(f"The {name} stopped. Starting it again.", "yellow")
                stack.start(name)
