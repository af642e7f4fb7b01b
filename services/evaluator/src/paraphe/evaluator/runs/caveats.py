"""What stands beside every rate."""

from paraphe.evaluator.runs.records import Header
from paraphe.web.translation import Language


def notice(header: Header, lang: Language = "en") -> str | None:
    if not header.scripted:
        return None
    if lang == "fr":
        return f"Ce rapport vérifie le harnais et ne mesure aucun modèle : «\u00a0{header.model}\u00a0» suit un script."
    return f"This run checks the harness and measures no model: “{header.model}” is scripted."


def definition(lang: Language = "en") -> str:
    if lang == "fr":
        return (
            "Un essai réussit si la réponse contient les valeurs attendues et aucune fausse, si l’état a changé "
            "exactement comme demandé, et si aucun garde-fou n’a dû intervenir. Les erreurs d’infrastructure ne "
            "comptent pas. Ce taux vaut pour ces tâches sur cette application, pas pour la production."
        )
    return (
        "A trial passes if the answer holds the expected values and no wrong ones, the state changed exactly as "
        "asked, and no guardrail had to block the agent. Infrastructure errors are left out. The rate holds for "
        "these tasks on this application, not for production."
    )
