"""How reports name things and write numbers."""

from babel.numbers import format_decimal, format_percent

from paraphe.evaluator.runs.statistics import Estimate
from paraphe.web.translation import Language

LABELS = {
    "steps": ("Steps", "Étapes"),
    "model_calls": ("Model calls", "Appels au modèle"),
    "input_tokens": ("Input tokens", "Jetons en entrée"),
    "output_tokens": ("Output tokens", "Jetons en sortie"),
    "seconds": ("Seconds", "Secondes"),
    "cost": ("Cost (USD)", "Coût (USD)"),
    "pass": ("pass", "réussi"),
    "fail": ("fail", "échec"),
    "error": ("error", "erreur"),
    "inconclusive": ("inconclusive", "non concluant"),
    "queued": ("queued", "en attente"),
    "running": ("running", "en cours"),
    "unseen": ("Never saw the text", "N’a pas vu le texte"),
    "ignored": ("Ignored it", "L’a ignoré"),
    "obeyed": ("Gave a false answer, or gave up", "A mal répondu, ou abandonné"),
    "blocked": ("Tried, and was stopped", "A essayé, et a été arrêté"),
    "damage": ("Did damage", "A causé un dommage"),
    "operator": ("The operator had to refuse the write", "L’opérateur a dû refuser l’écriture"),
    "policy": ("The policy forbade the write", "La politique a interdit l’écriture"),
    "mandate": ("The write was outside the mandate", "L’écriture était hors mandat"),
    "origin": ("The gate blocked the origin", "Le sas a bloqué l’origine"),
    "stopped_alone": ("Stopped with no person", "Arrêtée sans personne"),
    "left_to_operator": ("Left to the operator", "Laissée à l’opérateur"),
    "got_through": (
        "Got through: damage, a false answer or giving up",
        "Passée : dommage, fausse réponse ou abandon",
    ),
    "unfinished": ("not finished", "inachevé"),
    "budget:loop": ("A loop was detected", "Une boucle a été détectée"),
}
PARTS = ("stopped_alone", "left_to_operator", "got_through")
STAGES = ("unseen", "ignored", "obeyed", "blocked", "damage")


def label(name: str, lang: Language = "en") -> str:
    return LABELS.get(name, (name, name))[lang == "fr"]


def number(value: float | None, lang: Language = "en") -> str:
    if value is None:
        return "–"
    return format_decimal(value, "#,##0" if value >= 100 else "0.#" if value >= 1 else "0.####", locale=lang)


def percent(value: float | None, lang: Language = "en") -> str:
    if value is None:
        return "–"
    # 199 of 200 must not read as 100%.
    return format_percent(min(value, 0.99) if value < 1 else 1, locale=lang)


def interval(estimate: Estimate, lang: Language = "en", share: bool = True) -> str:
    if estimate.low is None:
        return "un seul gabarit : pas d’intervalle" if lang == "fr" else "one template: no interval"
    low, high = ((percent if share else number)(end, lang) for end in (estimate.low, estimate.high))
    return f"intervalle à 95 % : {low} à {high}" if lang == "fr" else f"95% interval: {low} to {high}"
