import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, perceptron
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

NAME = '<b>&"'


@pytest.fixture
def page():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    text = (ROOT / "data/sample.csv").read_text()
    text = text.replace(",-1\n", ',"<b>&"""\n').replace(",+1\n", ",</script>\n")
    Path("<b>.csv").write_text(text)
    perceptron("compare", "<b>.csv", "--repeats", "20", "--report", "report.html")

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in [*flags.split(), "disable-component-update", "disable-sync"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option(
        "mobileEmulation", {"deviceMetrics": {"width": 375, "height": 700, "touch": False}}
    )
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.get(Path("report.html").resolve().as_uri())
        yield driver
        assert driver.get_log("browser") == []


def test_the_page_asks_for_nothing_and_fits_a_phone(page):
    events = [json.loads(entry["message"])["message"] for entry in page.get_log("performance")]
    urls = {
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in urls if not url.startswith("data:")} == {page.current_url}
    assert page.execute_script("return document.documentElement.scrollWidth") == 375
    images = page.find_elements("tag name", "img")
    assert len(images) == 5
    assert all(
        image.get_property("naturalWidth") > 0 and image.size["width"] > 320 for image in images
    )


def test_the_player_steps_by_mouse_and_keyboard_and_keeps_names_as_text(page):
    slider, status = page.find_element("id", "slider"), page.find_element("id", "status")
    page.find_element("id", "step").click()
    assert status.text.startswith("Update 1 of")
    first_line = page.find_element("id", "line").get_attribute("points")
    slider.send_keys(Keys.ARROW_RIGHT)
    assert status.text.startswith("Update 2 of")
    assert page.find_element("id", "line").get_attribute("points") != first_line
    page.find_element("id", "back").click()
    assert page.find_element("id", "line").get_attribute("points") == first_line

    seen = status.text
    for _ in range(int(slider.get_attribute("max")) - 2):
        slider.send_keys(Keys.ARROW_RIGHT)
        seen += status.text
    assert NAME in seen and "</script>" in seen
    assert page.find_elements("tag name", "b") == []
    page.find_element("id", "play").send_keys(Keys.ENTER)
    WebDriverWait(page, 30).until(lambda _: "No mistake is left" in status.text)


def test_the_pages_size_is_bounded_on_large_data():
    rows = np.random.default_rng(0).normal(size=(200_000, 3))
    rows[:, 2] = rows.sum(axis=1) > 0
    np.savetxt("large.csv", rows, fmt="%.4f", delimiter=",")
    perceptron("compare", "large.csv", "--repeats", "2", "--report", "report.html")
    assert Path("report.html").stat().st_size < 3_000_000
