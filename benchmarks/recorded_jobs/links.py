"""Follows links, for the jobs on applications that load a page at each click."""

from playwright.sync_api import Page


def follow(page: Page, *links: str) -> None:
    """Clicks, in turn, the first link that has each of these names."""
    for link in links:
        page.get_by_role("link", name=link, exact=True).first.click()
