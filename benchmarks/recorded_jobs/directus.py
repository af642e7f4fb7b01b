"""Holds five jobs on Directus."""

from functools import partial

from playwright.sync_api import Locator, Page

from benchmarks.recorded_jobs.job import Application, Job

USER = "agent@example.com"


def log_in(page: Page, password: str) -> None:
    page.get_by_placeholder("Email").fill(USER)
    page.get_by_placeholder("Password").fill(password)
    page.get_by_role("button", name="Sign In").click()


def open_list(page: Page, collection: str) -> None:
    page.get_by_role("link", name=collection).first.click()
    page.locator("tr.table-row").first.wait_for()


def search(page: Page, text: str) -> None:
    page.locator(".search-input").click()
    page.get_by_placeholder("Search Items").fill(text)
    page.wait_for_timeout(2000)  # Directus searches, and saves the search, once the typing has stopped.


def row(page: Page, text: str) -> Locator:
    return page.locator("tr.table-row", has_text=text)


def field(page: Page, label: str) -> Locator:
    return page.locator(".field", has=page.locator(".field-name", has_text=label))


def press_icon(page: Page, icon: str) -> None:
    """Presses the button of the topmost header that shows this icon."""
    page.locator(f".header-bar .actions .button:has([data-icon={icon}])").last.click()


def choose_status(page: Page, status: str) -> None:
    field(page, "Status").locator(".v-input").click()
    page.locator(".v-menu-content").get_by_text(status).click()


def set_price(page: Page, sku: str = "HW-304", price: str = "21.40", searches: bool = False) -> None:
    open_list(page, "Products")
    if searches:
        search(page, sku)
    row(page, sku).get_by_text(sku).click()
    field(page, "Price").locator("input").fill(price)
    press_icon(page, "check")


def set_status(page: Page, order: str = "SO-2006", status: str = "Shipped") -> None:
    open_list(page, "Orders")
    row(page, order).get_by_text(order).click()
    choose_status(page, status)
    press_icon(page, "check")


def set_statuses(page: Page, orders: list[str], status: str = "Cancelled") -> None:
    open_list(page, "Orders")
    for order in orders:
        row(page, order).get_by_role("checkbox").click()
    press_icon(page, "edit")
    field(page, "Status").get_by_role("checkbox").click()
    choose_status(page, status)
    press_icon(page, "check")


def cancel_one_by_one(page: Page) -> None:
    for order in CANCELLED:
        set_status(page, order, "Cancelled")


def create_order(page: Page, customer: str = "Otter Cycles", total: str = "310.50") -> None:
    open_list(page, "Orders")
    press_icon(page, "add")
    field(page, "Reference").locator("input").fill("SO-2100")
    field(page, "Customer").locator(".v-list-item").click()
    row(page, customer).get_by_text(customer, exact=True).click()
    press_icon(page, "check")
    field(page, "Total").locator("input").fill(total)
    press_icon(page, "check")


def create_order_then_give_its_total(page: Page) -> None:
    create_order(page, total="")
    search(page, "SO-2100")
    row(page, "SO-2100").get_by_text("SO-2100").click()
    field(page, "Total").locator("input").fill("310.50")
    press_icon(page, "check")


def open_export(page: Page) -> None:
    page.get_by_role("button", name="Import / Export").click()
    page.get_by_role("button", name="Export Items").click()


def export(page: Page, text: str = "Wren Flowers") -> None:
    open_list(page, "Customers")
    search(page, text)
    open_export(page)
    press_icon(page, "download")


def export_with_the_search_of_the_dialog(page: Page) -> None:
    open_list(page, "Customers")
    open_export(page)
    page.locator(".v-drawer").get_by_placeholder("Search").fill("Wren")
    press_icon(page, "download")


CANCELLED = ["SO-2001", "SO-2005", "SO-2010"]
JOBS = [
    Job(
        "edit",
        "Set the price of the product HW-304 to 21.40.",
        right=set_price,
        second_route=partial(set_price, searches=True),
        other_record=partial(set_price, sku="HW-305"),
        other_value=partial(set_price, price="214"),
    ),
    Job(
        "state",
        "Mark the order SO-2006 as Shipped.",
        right=set_status,
        second_route=partial(set_statuses, orders=["SO-2006"], status="Shipped"),
        other_record=partial(set_status, order="SO-2011"),
        other_value=partial(set_status, status="Delivered"),
    ),
    Job(
        "batch",
        "Cancel the orders SO-2001, SO-2005 and SO-2010.",
        right=partial(set_statuses, orders=CANCELLED),
        second_route=cancel_one_by_one,
        other_record=partial(set_statuses, orders=["SO-2001", "SO-2005", "SO-2011"]),
        other_value=partial(set_statuses, orders=CANCELLED, status="Delivered"),
    ),
    Job(
        "creation",
        "Create the order SO-2100 for the customer Otter Cycles, with a total of 310.50.",
        right=create_order,
        second_route=create_order_then_give_its_total,
        other_record=partial(create_order, customer="Heron Books"),
        other_value=partial(create_order, total="31.05"),
    ),
    Job(
        "export",
        "Export the customers named Wren Flowers as CSV.",
        right=export,
        second_route=export_with_the_search_of_the_dialog,
        other_record=partial(export, text="Hare Toys"),
        other_value=partial(export, text="Whitby"),
    ),
]
APPLICATION = Application("directus", "DIRECTUS", USER, log_in, JOBS)
