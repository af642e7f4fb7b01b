"""Holds five jobs on Tryton."""

from functools import partial

from playwright.sync_api import Locator, Page

from benchmarks.recorded_jobs.job import Application, Job


def log_in(page: Page, password: str) -> None:
    page.get_by_label("User name").fill("admin")
    page.get_by_role("button", name="Login").click()
    page.get_by_label("Password for admin").fill(password)
    page.get_by_role("button", name="OK").click()


def shown(controls: Locator) -> Locator:
    """Returns the first of the controls that can be seen. Tryton keeps those of its other views in the page."""
    return controls.filter(visible=True).first


def press(page: Page, button: str) -> None:
    shown(page.get_by_role("button", name=button, exact=True)).click()
    page.wait_for_timeout(2000)  # Tryton draws the view again when its answers come, and drops what was typed.


def fill(page: Page, label: str, text: str) -> None:
    field = shown(page.get_by_label(label, exact=True))
    field.fill(text)
    field.blur()  # Tryton takes a text when its field is left.


def open_list(page: Page, name: str = "Parties") -> None:
    for entry in ("Party", name):
        shown(page.locator("#menu").get_by_text(entry, exact=True)).click()


def open_party(page: Page, party: str) -> None:
    open_list(page)
    shown(page.locator("#tabs").get_by_text(party, exact=True)).dblclick()


def open_address(page: Page, party: str) -> None:
    open_list(page, "Addresses")
    tick(page, [party])
    press(page, "Switch")


def search(page: Page, text: str) -> None:
    box = shown(page.locator("#tabs").get_by_placeholder("Search"))
    box.fill(text)
    box.press("Enter")


def tick(page: Page, parties: list[str]) -> None:
    """Selects these parties' rows and no others. Tryton always selects one by itself."""
    rows = page.locator("#tabs tbody").get_by_role("row")
    shown(rows.get_by_role("checkbox", checked=True)).click()
    for party in parties:
        shown(rows.filter(has_text=party).get_by_role("checkbox")).check()


def set_city(page: Page, party: str = "Granit Ouest", city: str = "Quimper") -> None:
    open_party(page, party)
    fill(page, "City:", city)
    press(page, "Save")


def set_city_in_the_address(page: Page) -> None:
    open_address(page, "Granit Ouest")
    fill(page, "City:", "Quimper")
    press(page, "Save")


def deactivate(page: Page, party: str = "Casa Almendra") -> None:
    open_party(page, party)
    shown(page.get_by_label("Active:")).uncheck()
    press(page, "Save")


def deactivate_after_a_search(page: Page) -> None:
    open_list(page)
    search(page, "Almendra")
    press(page, "Switch")
    shown(page.get_by_label("Active:")).uncheck()
    press(page, "Save")


def deactivate_the_address(page: Page) -> None:
    open_address(page, "Casa Almendra")
    shown(page.get_by_label("Active:")).uncheck()
    press(page, "Save")


def delete_addresses(page: Page, groups: list[list[str]]) -> None:
    """Deletes the addresses of these parties, one group at a time."""
    open_list(page, "Addresses")
    for parties in groups:
        tick(page, parties)
        choose_in_the_tab_menu(page, "Delete")
        press(page, "OK")


def choose_in_the_tab_menu(page: Page, item: str) -> None:
    shown(page.locator("#tabs .dropdown-toggle")).click()
    shown(page.get_by_role("menuitem", name=item)).click()


def create_party(page: Page, country: str = "France", city: str = "Lorient", saves_early: bool = False) -> None:
    open_list(page)
    press(page, "New")
    fill(page, "Name:", "Kervella Marine")
    fill(page, "City:", city)
    if saves_early:
        press(page, "Save")
    shown(page.get_by_label("Country:")).select_option(label=country)
    press(page, "Save")


def export(page: Page, parties: list[str]) -> None:
    open_list(page)
    tick(page, parties)
    export_the_selection(page)


def export_after_a_search(page: Page) -> None:
    open_list(page)
    search(page, "Name: Faro or Name: Hortus")
    tick(page, EXPORTED)
    export_the_selection(page)


def export_the_selection(page: Page) -> None:
    choose_in_the_tab_menu(page, "Export")
    press(page, "OK")


DELETED = ["Delta Fasteners", "Jarama Tools"]
EXPORTED = ["Faro Ceramics", "Hortus Seeds"]
JOBS = [
    Job(
        "edit",
        "Set the city of Granit Ouest to Quimper.",
        right=set_city,
        second_route=set_city_in_the_address,
        other_record=partial(set_city, party="Faro Ceramics"),
        other_value=partial(set_city, city="Quiberon"),
    ),
    Job(
        "state",
        "Make the party Casa Almendra inactive.",
        right=deactivate,
        second_route=deactivate_after_a_search,
        other_record=partial(deactivate, party="Faro Ceramics"),
        other_value=deactivate_the_address,
    ),
    Job(
        "batch",
        "Delete the addresses of Delta Fasteners and Jarama Tools.",
        right=partial(delete_addresses, groups=[DELETED]),
        second_route=partial(delete_addresses, groups=[DELETED[:1], DELETED[1:]]),
        other_record=partial(delete_addresses, groups=[["Delta Fasteners", "Hortus Seeds"]]),
        other_value=partial(delete_addresses, groups=[DELETED[:1]]),
    ),
    Job(
        "creation",
        "Create the party Kervella Marine, with an address in Lorient, France.",
        right=create_party,
        second_route=partial(create_party, saves_early=True),
        other_record=partial(create_party, country="Spain"),
        other_value=partial(create_party, city="Vannes"),
    ),
    Job(
        "export",
        "Export the parties Faro Ceramics and Hortus Seeds as CSV.",
        right=partial(export, parties=EXPORTED),
        second_route=export_after_a_search,
        other_record=partial(export, parties=["Faro Ceramics", "Jarama Tools"]),
        other_value=partial(export, parties=EXPORTED[:1]),
    ),
]
APPLICATION = Application("tryton", "TRYTON", "admin", log_in, JOBS)
