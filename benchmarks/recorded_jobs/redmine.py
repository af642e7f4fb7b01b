"""Holds five jobs on Redmine."""

from functools import partial

from playwright.sync_api import Page

from benchmarks.recorded_jobs.job import Application, Job
from benchmarks.recorded_jobs.links import follow


def log_in(page: Page, password: str) -> None:
    page.locator("#username").fill("agent")
    page.locator("#password").fill(password)
    page.locator("#login-submit").click()


def open_list(page: Page) -> None:
    follow(page, "Projects", "Depot", "Issues")


def open_form(page: Page, issue: int) -> None:
    open_list(page)
    follow(page, str(issue), "Edit")


def submit(page: Page) -> None:
    page.get_by_role("button", name="Submit").click()


def open_menu(page: Page, issues: list[int]) -> None:
    """Ticks the issues in the list, and opens the menu that acts on all of them."""
    open_list(page)
    for issue in issues:
        page.locator(f"#issue-{issue} input[type=checkbox]").check()
    page.locator(f"#issue-{issues[0]} .js-contextmenu").click()


def rename(page: Page, issue: int = 3, subject: str = "Dock door is jammed") -> None:
    open_form(page, issue)
    page.get_by_label("Subject").fill(subject)
    submit(page)


def rename_from_the_menu(page: Page) -> None:
    open_menu(page, [3])
    page.locator("#context-menu").get_by_role("link", name="Edit").click()
    page.get_by_label("Subject").fill("Dock door is jammed")
    submit(page)


def set_status(page: Page, issue: int = 6, status: str = "Resolved") -> None:
    open_form(page, issue)
    page.locator("#issue_status_id").select_option(label=status)
    submit(page)


def choose_in_the_menu(page: Page, issues: list[int], field: str, option: str) -> None:
    open_menu(page, issues)
    menu = page.locator("#context-menu")
    menu.get_by_role("link", name=field, exact=True).hover()
    menu.get_by_role("link", name=option, exact=True).click()


def set_priorities(page: Page, issues: list[int], priority: str = "Immediate") -> None:
    open_menu(page, issues)
    page.locator("#context-menu").get_by_role("link", name="Bulk edit").click()
    page.locator("#issue_priority_id").select_option(label=priority)
    submit(page)


def create_issue(
    page: Page, assignee: str = "Lena Vogel", subject: str = "Ramp light is out", button: str = "Create"
) -> None:
    open_list(page)
    follow(page, "New issue")
    page.get_by_label("Subject").fill(subject)
    page.locator("#issue_assigned_to_id").select_option(label=assignee)
    page.get_by_role("button", name=button, exact=True).click()


def export(page: Page, status: str = "closed", sorted_by: str | None = None) -> None:
    open_list(page)
    page.locator("#operators_status_id").select_option(label=status)
    follow(page, "Apply", *([sorted_by] if sorted_by else []), "CSV")
    page.get_by_role("button", name="Export").click()


URGENT = [7, 8, 9]
JOBS = [
    Job(
        "edit",
        "Change the subject of issue 3 to Dock door is jammed.",
        right=rename,
        second_route=rename_from_the_menu,
        other_record=partial(rename, issue=4),
        other_value=partial(rename, subject="Dock door is open"),
    ),
    Job(
        "state",
        "Set the status of issue 6 to Resolved.",
        right=set_status,
        second_route=partial(choose_in_the_menu, issues=[6], field="Status", option="Resolved"),
        other_record=partial(set_status, issue=8),
        other_value=partial(set_status, status="Feedback"),
    ),
    Job(
        "batch",
        "Set the priority of issues 7, 8 and 9 to Immediate.",
        right=partial(set_priorities, issues=URGENT),
        second_route=partial(choose_in_the_menu, issues=URGENT, field="Priority", option="Immediate"),
        other_record=partial(set_priorities, issues=[7, 8, 11]),
        other_value=partial(set_priorities, issues=URGENT, priority="Urgent"),
    ),
    Job(
        "creation",
        "In the project Depot, create the issue Ramp light is out, and assign it to Lena Vogel.",
        right=create_issue,
        second_route=partial(create_issue, button="Create and add another"),
        other_record=partial(create_issue, assignee="Oscar Lind"),
        other_value=partial(create_issue, subject="Ramp light is on"),
    ),
    Job(
        "export",
        "Export the closed issues of the project Depot as CSV.",
        right=export,
        second_route=partial(export, sorted_by="Subject"),
        other_record=partial(export, status="open"),
        other_value=partial(export, status="any"),
    ),
]
APPLICATION = Application("redmine", "REDMINE", "agent", log_in, JOBS)
