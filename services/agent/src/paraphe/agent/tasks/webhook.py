"""Tells a chat or another program that a task waits for a person."""

import asyncio
import logging

import httpx2

from paraphe.contracts.agent import TaskState
from paraphe.contracts.events import Awaited
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
_WHAT = {
    "approval": "A write waits for approval",
    "mandate": "A mandate waits for a signature",
    "question": "A question waits for an answer",
    "overrun": "A task has spent its budget and waits to be continued",
}


class Webhook:
    """Posts a short notice to the configured URL.

    The notice holds nothing that a page, a model or an operator wrote, and its link logs nobody in.
    """

    def __init__(self, settings: Settings) -> None:
        self._url = settings.webhook_url
        self._console = (settings.console_url or settings.url_of("agent")).rstrip("/")
        self._deliveries: set[asyncio.Task[None]] = set()

    def announce(self, task: TaskState, event: Awaited) -> None:
        """Sends the notice that a task waits.

        It does so in the background, so that a slow receiver cannot delay the decision.
        """
        if self._url is None:
            return
        link = f"{self._console}/tasks/{task.id}"
        news = {
            "text": f"Paraphe: {_WHAT[event.type]}. {link}",
            "task": task.id,
            "target": task.target,
            "link": link,
        }
        news |= event.model_dump(mode="json", include={"type", "seq", "deadline"}, exclude_defaults=True)
        delivery = asyncio.create_task(_deliver(self._url, news))
        self._deliveries.add(delivery)
        delivery.add_done_callback(self._deliveries.discard)


async def _deliver(url: str, news: object) -> None:
    """Posts a notice once, and logs a failure.

    The URL is a secret, so the log gets neither the URL nor an error's own message.
    """
    try:
        async with httpx2.AsyncClient(timeout=10) as client:
            reply = await client.post(url, json=news)
    except httpx2.HTTPError as error:
        log.warning("The webhook did not answer (%s).", type(error).__name__)
        return
    if not reply.is_success:
        log.warning("The webhook answered %d.", reply.status_code)
