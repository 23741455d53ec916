import pytest
from playwright.sync_api import expect
from skimage import data

import sightgraph
from support.browser import chromium, visiting

NAMES = ["left", "<b>middle</b>&'", "right"]


def test_the_page_can_be_walked(tmp_path):
    collection = {name: data.astronaut()[100:292, frame * 48 :][:, :256] for frame, name in enumerate(NAMES)}
    path = sightgraph.Engine().load("explore").run(collection=collection, output=tmp_path, only="page")["page"]
    with chromium() as browser, visiting(browser, path, reduced_motion="reduce") as page:
        title = page.locator("#name")
        first = title.inner_text()
        last = NAMES[2 - NAMES.index(first)]
        expect(page.locator("#back")).to_be_disabled()

        page.keyboard.press("ArrowRight")
        expect(title).to_have_text(NAMES[1])
        expect(page.locator("main img")).to_have_count(1)

        neighbour = page.locator("#neighbors button", has_text="right")
        neighbour.hover()
        here, there = (page.locator(f"main img{which}").bounding_box() for which in (":not(.preview)", ".preview"))
        assert (there["x"] - here["x"]) / here["width"] == pytest.approx(48 / 256, abs=0.05)
        neighbour.click()
        expect(title).to_have_text("right")

        page.go_back()
        expect(title).to_have_text(NAMES[1])
        page.click("#play")
        expect(title).to_have_text(last)
        expect(page.locator("#next")).to_be_disabled()
