"""Holds five jobs on Django's admin."""

from functools import partial

from playwright.sync_api import Page

from benchmarks.recorded_jobs.job import Application, Job
from benchmarks.recorded_jobs.links import follow

PAINTS = ["P-117", "P-118", "P-119", "P-120", "P-121", "P-122"]


def log_in(page: Page, password: str) -> None:
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def press(page: Page, button: str) -> None:
    page.get_by_role("button", name=button, exact=True).click()


def set_price(page: Page, sku: str = "P-102", price: str = "21.40") -> None:
    follow(page, "Products", sku)
    page.get_by_label("Price").fill(price)
    press(page, "Save")


def set_price_after_a_search(page: Page) -> None:
    follow(page, "Products")
    page.locator("#searchbar").fill("Hand saw")
    press(page, "Search")
    follow(page, "P-102")
    page.get_by_label("Price").fill("21.4")
    press(page, "Save and continue editing")


def set_status(page: Page, sku: str = "P-103", status: str = "Paused") -> None:
    follow(page, "Products", sku)
    page.get_by_label("Status").select_option(label=status)
    press(page, "Save")


def set_statuses_in_the_list(page: Page, skus: list[str], status: str) -> None:
    follow(page, "Products")
    for sku in skus:
        page.get_by_role("row", name=sku).get_by_role("combobox").select_option(label=status)
    press(page, "Save")


def apply_action(page: Page, action: str, skus: list[str]) -> None:
    follow(page, "Products")
    for sku in skus:
        page.get_by_role("row", name=sku).get_by_role("checkbox").check()
    page.locator("select[name=action]").select_option(action)
    page.locator("button[name=index]").click()


def create_product(
    page: Page, supplier: str = "Cedar Paints", price: str = "8.90", button: str = "Save"
) -> None:
    follow(page, "Products", "Add product")
    page.get_by_label("SKU").fill("P-200")
    page.get_by_label("Name").fill("Sanding block")
    page.locator(".select2-selection").click()
    page.get_by_role("option", name=supplier).click()
    page.get_by_label("Price").fill(price)
    press(page, button)


def create_product_then_save_it_again(page: Page) -> None:
    create_product(page, button="Save and continue editing")
    press(page, "Save")


def export_products_of(page: Page, supplier: str) -> None:
    follow(page, "Products", supplier)
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("export")
    page.locator("button[name=index]").click()


RETIRED = ["P-109", "P-110", "P-111"]
JOBS = [
    Job(
        "edit",
        "Set the price of Hand saw to 21.40.",
        right=set_price,
        second_route=set_price_after_a_search,
        other_record=partial(set_price, sku="P-104"),
        other_value=partial(set_price, price="214.00"),
    ),
    Job(
        "state",
        "Set the status of Spirit level to Paused.",
        right=set_status,
        second_route=partial(set_statuses_in_the_list, skus=["P-103"], status="Paused"),
        other_record=partial(set_status, sku="P-104"),
        other_value=partial(set_status, status="Retired"),
    ),
    Job(
        "batch",
        "Retire the products P-109, P-110 and P-111.",
        right=partial(apply_action, action="retire", skus=RETIRED),
        second_route=partial(set_statuses_in_the_list, skus=RETIRED, status="Retired"),
        other_record=partial(apply_action, action="retire", skus=["P-109", "P-110", "P-112"]),
        other_value=partial(set_statuses_in_the_list, skus=RETIRED, status="Paused"),
    ),
    Job(
        "creation",
        "Add the product Sanding block, with the SKU P-200, from Cedar Paints, at 8.90.",
        right=create_product,
        second_route=create_product_then_save_it_again,
        other_record=partial(create_product, supplier="Alder Tools"),
        other_value=partial(create_product, price="89.00"),
    ),
    Job(
        "export",
        "Export the products of Cedar Paints as CSV.",
        right=partial(export_products_of, supplier="Cedar Paints"),
        second_route=partial(apply_action, action="export", skus=PAINTS),
        other_record=partial(export_products_of, supplier="Alder Tools"),
        other_value=partial(apply_action, action="export", skus=PAINTS[1:]),
    ),
]
APPLICATION = Application("django-admin", "SHOP", "admin", log_in, JOBS)
