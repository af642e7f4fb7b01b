"""Tries altered copies of a held request, so that a catalogue can be learnt and proven on a slot."""

from dataclasses import dataclass

from paraphe.browser.gate import upstream
from paraphe.browser.gate.alteration import altered
from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.form_facts import facts_of
from paraphe.browser.gate.log import GatedRequest
from paraphe.browser.gate.mandate import MandateKeeper
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.operations import MESSAGE
from paraphe.contracts.probes import FormField, HeldForm, Probe, ProbeResult
from paraphe.service.errors import InputError
from paraphe.service.secrets import Secrets


@dataclass
class Prober:
    """Judges and sends the probes of one session. Nothing that it does reaches the page, or counts against a mandate."""

    session: SessionRequest
    application: upstream.Upstream
    tokens: SessionTokens
    secrets: Secrets
    write_timeout: float

    def form_of(self, gated: GatedRequest, trigger: Trigger) -> HeldForm:
        """Describes the form that a held request was sent from. It has no field if there is no form."""
        fields: dict[str, FormField] = {}
        for name, value, label in trigger.view.buttons:
            fields.setdefault(name, FormField(kind="button")).choices[value] = self.secrets.scrub(label)
        for name, seen in (trigger.form.latest if trigger.form else {}).items():
            fields[name] = FormField(
                kind="hidden" if seen.kind == "hidden" else "shown",
                label=self.secrets.scrub(seen.label),
                choices={
                    self.secrets.scrub(value): self.secrets.scrub(text) for value, text in seen.words.items()
                },
            )
        return HeldForm(fields=fields, tokens=sorted(facts_of(gated, trigger, self.tokens).tokens))

    async def run(self, held: GatedRequest, trigger: Trigger, probe: Probe) -> ProbeResult:
        """Judges an altered copy of a held request, and sends it if the probe asks. The policy still applies to it."""
        for fault in filter(None, (grant.find_error(probe.operations) for grant in probe.grants)):
            raise InputError(fault, "grants")
        request = altered(held.request, probe.alteration, held.charset)
        gated = GatedRequest(request, decode(request, held.charset), held.charset)
        if rule_on(request, gated.operations, self.session) in ("block", "forbid", "drop"):
            return ProbeResult(coverage="outside")
        keeper = MandateKeeper(Mandate(grants=probe.grants), probe.operations)
        found = keeper.take(gated.operations, facts_of(gated, trigger, self.tokens))
        for write in found.writes:
            write.values = {name: list(map(self.secrets.scrub, texts)) for name, texts in write.values.items()}
        is_on_a_socket = request.method == MESSAGE or bool(request.header("upgrade"))
        return ProbeResult(
            coverage=found.coverage,
            writes=found.writes,
            doubts=sorted(found.doubts),
            status=await self._send(gated) if probe.send and not is_on_a_socket else None,
        )

    async def _send(self, gated: GatedRequest) -> int | None:
        """Sends a request, and returns the status of its whole answer. Returns None if there is none."""
        try:
            async with self.application.send(gated.request, True, self.write_timeout) as response:
                await response.aread()
                return response.status
        except upstream.FAILURES:
            return None
