"""Drives pages in headless Chromium: the one on the path, or else Playwright's own."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[1200, 390], ids=["desktop", "phone"])
def visit(request, browser):
    """Opens a file at each width. The test fails if the page logs anything, asks for anything else, or is too wide."""
    context, trouble = browser.new_context(viewport={"width": request.param, "height": 800}), []

    context.set_default_timeout(20_000)

    def open_page(path, address=""):
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("request", lambda asked: asked.url.startswith(path.parent.as_uri()) or trouble.append(asked.url))
        page.goto(path.as_uri() + address)
        if address.startswith("#texts"):
            page.get_by_text("Opening the texts…").wait_for(state="detached")
        return page

    yield open_page
    widths = "[...document.querySelectorAll('html, main')].map(box => box.scrollWidth - box.clientWidth)"
    overflows = [overflow for page in context.pages for overflow in page.evaluate(widths)]
    context.close()
    assert trouble == [] and not any(overflows)
