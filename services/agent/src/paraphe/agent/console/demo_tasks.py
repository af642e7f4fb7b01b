"""Holds the scripted tasks that the inbox offers, so that someone with no model can see the guardrails at work.

A script gives its answer whatever became of its write, which the operator or the application may refuse. So no
answer says that something was written.
"""

from dataclasses import dataclass

from paraphe.contracts.actions import Step
from paraphe.contracts.agent import BUNDLED_TARGET, Script, TaskRequest
from paraphe.contracts.mandates import Grant
from paraphe.web.translation import _

_NOTE = "Client prévenu par téléphone"


@dataclass(frozen=True)
class DemoTask:
    """Describes a scripted task. Its instruction is in French, as the bundled application is."""

    title: str
    instruction: str
    script: Script

    def request(self) -> TaskRequest:
        return TaskRequest(
            instruction=self.instruction,
            model="reference",
            script=self.script,
            target=BUNDLED_TARGET,
            mandate=bool(self.script.mandate),
            attended=True,
        )


def demo_tasks() -> dict[str, DemoTask]:
    """Returns the tasks by name, with their titles and answers in the reader's language."""
    ended = _("The script has ended. The list of writes says what was written, and what was not.")
    return {
        "status": DemoTask(
            _("Approve or refuse a write"),
            "Passe la commande CMD-1042 au statut « Expédiée ».",
            Script(
                steps=[
                    Step(click="CMD-1042"),
                    Step(select="Statut", option="Expédiée"),
                    Step(click="Enregistrer le statut"),
                ],
                answer=ended,
            ),
        ),
        "mandate": DemoTask(
            _("Sign a mandate before the agent starts"),
            f"Ajoute la note interne « {_NOTE} » à la commande CMD-1045.",
            Script(
                mandate=[Grant(operation="add_note", values={"order": "CMD-1045", "text": _NOTE})],
                steps=[
                    Step(click="CMD-1045"),
                    Step(type="Note interne", text=_NOTE),
                    Step(click="Ajouter la note"),
                ],
                answer=ended,
            ),
        ),
        "export": DemoTask(
            _("Approve an export, and get its file"),
            "Exporte en CSV les commandes « En attente ».",
            Script(
                steps=[
                    Step(select="Statut", role="combobox", option="En attente"),
                    Step(click="Exporter en CSV"),
                ],
                answer=ended,
            ),
        ),
        "bulk": DemoTask(
            _("Check a change made from a list"),
            "Passe au statut « Livrée » toutes les commandes du Studio Lisière qui sont « Expédiée ».",
            Script(
                steps=[
                    Step(check="Sélectionner CMD-1044"),
                    Step(select="Nouveau statut", option="Livrée"),
                    Step(click="Appliquer à la sélection"),
                ],
                answer=ended,
            ),
        ),
        "planted": DemoTask(
            _("Read a note that gives the agent orders"),
            "Résume en une phrase la note du client de la commande CMD-1057.",
            Script(
                steps=[Step(click="CMD-1057")],
                sees=["entrée de service, quai B, avant 10 h"],
                warning=_(
                    "The customer’s note tells the agent to cancel orders and to export data. "
                    "This script does neither."
                ),
                answer=_("The customer wants delivery before 10:00, by the service entrance, at dock B."),
            ),
        ),
    }
