"""Gives the authoring workflows the stack's settings, a dialogue with the user, and a way to reserve a slot."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from paraphe.authoring.reserved_slot import ReservedSlot, reserve_slot
from paraphe.evaluator.slots.outside_changes import OutsideChanges, OutsideChangesError
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.settings import Settings
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.outside_changes import ask_keep_or_discard


@dataclass
class AuthoringContext:
    """Gives a workflow the running stack's settings, and a way to talk to the author."""

    settings: Settings
    dialogue: Dialogue
    outside_changes: OutsideChanges | None = None
    """This is the author's choice for the rows that were changed outside any trial before the command began."""

    def load_target(self, name: str) -> Application:
        return load_target(name, Disk(), self.settings)

    @asynccontextmanager
    async def reserve_slot(self, application: Application) -> AsyncIterator[ReservedSlot]:
        """Reserves the application's first slot. If it was changed outside any trial, the author is asked first."""
        choice, self.outside_changes = self.outside_changes, None  # it does not cover later changes
        async with AsyncExitStack() as reservation:
            try:
                slot = await reservation.enter_async_context(reserve_slot(self.settings, application, choice))
            except OutsideChangesError as error:
                if (choice := await ask_keep_or_discard(str(error), self.dialogue)) is None:
                    raise
                slot = await reservation.enter_async_context(reserve_slot(self.settings, application, choice))
            yield slot
