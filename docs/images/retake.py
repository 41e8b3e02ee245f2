"""Retakes the README's pictures from the pages in site/. `make pictures` runs it."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
SITE = HERE.parents[1] / "site"
PICTURES = {"diff.png": "deliveries/review/index.html", "report.png": "cancer/index.html"}

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    tab = browser.new_page(viewport={"width": 1200, "height": 760}, device_scale_factor=1.5)
    for picture, page in PICTURES.items():
        tab.goto((SITE / page).as_uri())
        tab.screenshot(path=HERE / picture)
