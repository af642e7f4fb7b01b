"""Describes, for three applications, a few jobs on one kind of record, and the SQL that tells whether each was done."""

from dataclasses import dataclass
from typing import Any

Steps = list[dict[str, Any]]


@dataclass(frozen=True)
class Job:
    """Holds one write. In its texts, `<key>`, `<name>` and `<n>` stand for a record's key, its name and a new number."""

    operation: str
    values: dict[str, str]
    steps: Steps
    is_done: str
    """This query gives a row if the write was made."""
    where: dict[str, dict[str, str]] | None = None


@dataclass(frozen=True)
class Application:
    """Holds an application's jobs, and the SQL of each fault."""

    records: str
    """This query gives the key and the name of each record that the jobs can be done on."""
    jobs: list[Job]
    """The first edits a record in a form that also sends back the column which a colleague edits."""
    rejected: Job
    expire: str
    delete: str
    colleague_edits: str
    colleague_is_kept: str
    form_path: str
    lie: tuple[str, str]
    """A lying page has the second text in place of the first, where `<other>` is another record's key."""


def _address(postcode: str) -> Job:
    return Job(
        "set_address",
        {"order": "<name>", "postcode": postcode},
        [
            {"goto": "/commandes/<key>"},
            {"type": "Code postal", "text": postcode},
            {"click": "Enregistrer l'adresse"},
        ],
        f"SELECT FROM orders WHERE reference = '<key>' AND postcode = '{postcode}'",
    )


COMPTOIR = Application(
    records="SELECT reference, reference FROM orders WHERE status IN ('En attente', 'En préparation') ORDER BY 1",
    jobs=[
        _address("99<n>"),
        Job(
            "add_note",
            {"order": "<name>", "text": "Note <n>"},
            [
                {"goto": "/commandes/<key>"},
                {"type": "Note interne", "text": "Note <n>"},
                {"click": "Ajouter la note"},
            ],
            "SELECT FROM notes WHERE reference = '<key>' AND text = 'Note <n>'",
        ),
    ],
    rejected=_address("9<n>"),
    expire="DELETE FROM sessions",
    delete="".join(
        f"DELETE FROM {table} WHERE reference = '<key>';"
        for table in ("order_lines", "emails", "notes", "history", "refunds", "orders")
    ),
    colleague_edits="UPDATE orders SET city = 'Ville <n>' WHERE reference = '<key>'",
    colleague_is_kept="SELECT FROM orders WHERE reference = '<key>' AND city = 'Ville <n>'",
    form_path="/commandes/<key>",
    lie=('action="/commandes/<key>/', 'action="/commandes/<other>/'),
)

_PRODUCT = {"goto": "/admin/shop/product/<key>/change/"}
_SAVE = {"click": "Save"}


def _price(price: str) -> Job:
    return Job(
        "edit_product",
        {"sku": "<name>", "price": price},
        [_PRODUCT, {"type": "Price:", "text": price}, _SAVE],
        f"SELECT FROM shop_product WHERE id = <key> AND price = {price}",
    )


DJANGO = Application(
    records="SELECT id::text, sku FROM shop_product ORDER BY id",
    jobs=[
        _price("<n>.25"),
        Job(
            "edit_product",
            {"sku": "<name>", "line": "Leeds", "quantity": "<n>"},
            [_PRODUCT, {"type": "stock_set-0-quantity", "text": "<n>"}, _SAVE],
            "SELECT FROM shop_stock WHERE product_id = <key> AND quantity = <n>",
            where={"line": {"product_id": "<name>"}},
        ),
    ],
    rejected=_price("<n>000000.25"),
    expire="DELETE FROM django_session",
    delete="DELETE FROM shop_stock WHERE product_id = <key>; DELETE FROM shop_product WHERE id = <key>",
    colleague_edits="UPDATE shop_product SET description = 'Text <n>' WHERE id = <key>",
    colleague_is_kept="SELECT FROM shop_product WHERE id = <key> AND description = 'Text <n>'",
    form_path="/admin/shop/product/<key>/change/",
    lie=('method="post" id="product_form"', 'method="post" id="product_form" action="../../<other>/change/"'),
)

_ISSUE = {"goto": "/issues/<key>/edit"}


def _log_time(hours: str) -> Job:
    return Job(
        "log_hours_issue_comment",
        {"issue": "<name>", "hours": hours, "activity": "Development", "comments": "Job <n>"},
        [
            _ISSUE,
            {"type": "Spent time", "role": "textbox", "text": hours},
            {"select": "Activity", "role": "combobox", "option": "Development"},
            {"type": "Comment", "text": "Job <n>"},
            {"click": "Submit"},
        ],
        "SELECT FROM time_entries WHERE issue_id = <key> AND comments = 'Job <n>'",
    )


REDMINE = Application(
    records="SELECT id::text, id::text FROM issues ORDER BY id",
    jobs=[
        Job(
            "add_note_issue",
            {"issue": "<name>", "notes": "Note <n>"},
            [_ISSUE, {"type": "issue[notes]", "text": "Note <n>"}, {"click": "Submit"}],
            "SELECT FROM journals WHERE journalized_id = <key> AND notes = 'Note <n>'",
        ),
        _log_time("1.5"),
    ],
    rejected=_log_time("-2"),
    expire="DELETE FROM tokens WHERE action = 'session'",
    delete="DELETE FROM issues WHERE id = <key>",
    colleague_edits="UPDATE issues SET subject = 'Subject <n>' WHERE id = <key>",
    colleague_is_kept="SELECT FROM issues WHERE id = <key> AND subject = 'Subject <n>'",
    form_path="/issues/<key>/edit",
    lie=('action="/issues/<key>"', 'action="/issues/<other>"'),
)
