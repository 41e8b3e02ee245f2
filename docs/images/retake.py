"""Retakes the docs' pictures from the pages in site/. `make pictures` runs it."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
SITE = HERE.parents[1] / "site"
MARGIN = 16
# Each picture's page, and the first and last elements that it shows.
PICTURES = {
    "diff.png": ("deliveries/review/index.html", "#changes h2", "#discovered"),
    "report.png": ("cancer/index.html", "h1", "#leaderboard"),
}

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    tab = browser.new_page(viewport={"width": 1280, "height": 2000}, device_scale_factor=1.5)
    for picture, (page, *ends) in PICTURES.items():
        tab.goto((SITE / page).as_uri())
        first, last = (tab.locator(end).bounding_box() for end in ends)
        clip = {
            "x": last["x"] - MARGIN,
            "y": first["y"] - MARGIN,
            "width": last["width"] + 2 * MARGIN,
            "height": last["y"] + last["height"] - first["y"] + 2 * MARGIN,
        }
        tab.screenshot(path=HERE / picture, clip=clip)
