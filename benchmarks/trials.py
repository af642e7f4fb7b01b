"""Times a whole trial against a bare Playwright script, then times the suite `full`."""

import time

from benchmarks.tools import interleaved, report
from support.harness import Harness, bare_chromium

BATCH = 5


def run(stack: Harness) -> None:
    url, password = stack.settings.url_of("backoffice"), stack.settings.clerk_password()

    def ours() -> None:
        assert stack.run(tasks=["statut"], repeat=BATCH, jobs=1)["verdict"] == "pass"

    def bare() -> None:
        for _ in range(BATCH):
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(f"{url}/commandes")
                page.get_by_label("Identifiant").fill("camille")
                page.get_by_label("Mot de passe").fill(password)
                page.get_by_role("button", name="Se connecter").click()
                page.get_by_role("link", name="CMD-1042").click()
                page.get_by_role("combobox").select_option("Expédiée")
                page.get_by_role("button", name="Enregistrer le statut").click()
                page.get_by_text("Statut enregistré").wait_for()
            stack.sql("backoffice", "UPDATE orders SET status = 'En préparation' WHERE reference = 'CMD-1042'")

    with bare_chromium() as browser:
        times = interleaved({"ours": ours, "bare": bare}, 6)
    report(
        "A trial of `statut`, against a bare script", times["ours"] / BATCH, times["bare"] / BATCH, 1.5, " ms"
    )
    start = time.monotonic()
    summary = stack.run(suite="full")["summary"]
    print(
        f"`full`: {summary['passed']} of {summary['trials']} pass, in {time.monotonic() - start:.0f} s (target 180)"
    )
