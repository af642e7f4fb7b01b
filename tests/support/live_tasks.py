"""Plays a scripted task on a registered application, and lets a test be its operator."""

import uuid

import httpx2

from paraphe.contracts.agent import EventPage
from paraphe.contracts.write_outcomes import read_writes
from support.harness import until


class LiveTask:
    """Starts the task at once. With `grants`, it first asks for a signature. `events` holds what was read so far."""

    def __init__(self, stack, target, steps, grants=None, **request):
        self.id, self.events, self._agent = uuid.uuid4().hex, [], stack.agent
        self.path, self._unread = f"/v1/tasks/{self.id}", []
        script = {"steps": steps, "answer": "Done.", "mandate": grants or []}
        body = {"instruction": "Write.", "model": "reference", "script": script, "target": target}
        reply = self._agent.put(self.path, json=body | {"attended": True, "mandate": bool(grants)} | request)
        assert reply.is_success, reply.text

    def next(self, *types):
        """Returns the next event of one of these types, or the task's end."""
        while True:
            self._unread = self._unread or until(self._read_more)
            self.events.append(event := self._unread.pop(0))
            if event.type in (*types, "end"):
                return event

    def sign(self):
        """Signs the mandate, and returns what the signer was shown."""
        asked = self.next("mandate")
        assert asked.type == "mandate", asked.message
        self.answer(asked)
        return asked

    def held(self):
        """Returns the next write that waits for a decision."""
        asked = self.next("approval")
        assert asked.type == "approval", [write.outcome for write in read_writes(self.events)]
        return asked.held

    def answer(self, asked, allow=True):
        """Answers a mandate or an approval. A write outside the mandate is sent all the same."""
        if asked.type == "mandate":
            self._agent.post(f"{self.path}/mandate", json={"allow": allow}).raise_for_status()
        else:
            self.decide(asked.held, allow)

    def decide(self, held, allow=True):
        decision = {"allow": allow, "outside_mandate": True}
        self._agent.post(f"{self.path}/approvals/{held.id}", json=decision).raise_for_status()

    def finish(self):
        """Signs and approves all that is left, and returns the task's writes."""
        while (asked := self.next("mandate", "approval")).type != "end":
            self.answer(asked)
        return read_writes(self.events)

    def _read_more(self):
        try:
            reply = self._agent.get(f"{self.path}/events", params={"after": len(self.events), "wait": 20})
        except httpx2.TransportError:  # The agent was killed, and is starting again.
            return []
        return EventPage.model_validate_json(reply.content).events
