"""Holds the steps that several tests take in a browser."""


def press(page, name, role="button"):
    """Clicks the control that has exactly this name, and waits for the page that follows."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()


def comptoir_context(browser, stack):
    """Returns a new browser context on the fourth test copy of Comptoir."""
    return browser.new_context(
        base_url=stack.settings.url_of("backoffice"), extra_http_headers={"X-Dossier": "essai4"}
    )


def log_in_to_comptoir(context, stack):
    """Returns a new page on which the demo's clerk has logged in."""
    page = context.new_page()
    page.goto("/connexion")
    page.get_by_label("Identifiant").fill("camille")
    page.get_by_label("Mot de passe").fill(stack.settings.clerk_password())
    with page.expect_navigation():
        page.get_by_role("button", name="Se connecter").press("Enter")
    return page
