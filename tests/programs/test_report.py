import base64
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import FRUIT, ROOT, perceptron, run
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

NAME = '<b>&"'


@pytest.fixture
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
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
        yield driver
        assert driver.get_log("browser") == []


def show(browser, *arguments):
    perceptron("compare", *arguments, "--repeats", "20", "--report", "report.html")
    browser.get(Path("report.html").resolve().as_uri())
    return browser


@pytest.fixture
def page(browser):
    text = (ROOT / "data/sample.csv").read_text()
    text = text.replace(",-1\n", ',"<b>&"""\n').replace(",+1\n", ",</script>\n")
    Path("<b>.csv").write_text(text.replace("\n", "\n\n", 3))
    return show(browser, "<b>.csv")


def test_the_page_asks_for_nothing_and_fits_a_phone(page):
    events = [json.loads(entry["message"])["message"] for entry in page.get_log("performance")]
    urls = {
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in urls if not url.startswith("data:")} == {page.current_url}
    assert page.execute_script("return document.documentElement.scrollWidth") == 375
    images = page.find_elements("tag name", "img")
    assert len(images) == 7
    cells = [cell.rect for cell in page.find_elements("css selector", "td:not(.none)")]
    assert all(cell["width"] > 0 and cell["x"] + cell["width"] <= 375 for cell in cells)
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


def test_the_players_arithmetic_is_the_rules_and_names_the_files_line(page):
    status = page.find_element("id", "status")
    assert "no line" in status.text
    lines = Path("<b>.csv").read_text().splitlines()
    for _ in range(int(page.find_element("id", "slider").get_attribute("max"))):
        page.find_element("id", "step").click()
        text = status.text.replace("−", "-")
        line = lines[int(re.search(r"Line (\d+)", text)[1]) - 1]
        assert (NAME in line) == (f"class is {NAME}" in text)
        sum_ = re.search(r"y·x = \((.*), (.*)\) (.) \((.*), (.*)\) = \((.*), (.*)\)", text)
        w1, w2, x1, x2, *after = map(float, sum_.group(1, 2, 4, 5, 6, 7))
        y = int(sum_[3] + "1")
        assert after == pytest.approx([w1 + y * x1, w2 + y * x2], abs=0.02)
        for part in ("arrow", "positive", "negative"):
            assert page.find_element("id", part).get_attribute("points")


def test_the_page_says_what_was_predicted_from_what(browser):
    text = show(browser, FRUIT, "--ignore", "grams").find_element("tag name", "main").text
    for fact in (
        "Predicting fruit",
        "apple (4 rows)",
        "a 0/1 feature for each of",
        "a number from",
        "fruit.csv --repeats 20 --ignore grams",
    ):
        assert fact in text


def test_printed_on_a4_tables_are_whole_and_no_heading_ends_a_page(browser):
    rows = np.random.default_rng(0).normal(size=(200, 4))
    rows[:, 3] = rows[:, 0] > 1
    np.savetxt("rare.csv", rows, fmt="%.3f", delimiter=",")
    models = "perceptron,svm:tune=true:tolerance=0.001:balanced=true:threshold=auto"
    page = show(browser, "rare.csv", "--models", models, "--metric", "average-precision")
    printed = page.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
    Path("report.pdf").write_bytes(base64.b64decode(printed["data"]))
    sheets = run("pdftotext", "-layout", "report.pdf", "-").stdout.split("\f")[:-1]
    assert re.search(r"won/tied/lost.*AUC", sheets[0])
    assert any(re.search(r"time +tuned +threshold.*C=", sheet, re.DOTALL) for sheet in sheets)
    headings = {heading.text for heading in page.find_elements("tag name", "h2")}
    assert not headings & {sheet.strip().splitlines()[-1].strip() for sheet in sheets if sheet}
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    metrics = {"width": 718, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    assert page.execute_script("return document.documentElement.scrollWidth") <= 718


def test_chinese_names_stay_whole_in_the_text_and_the_figures_in_dark_mode_too(browser):
    text = (ROOT / "data/sample.csv").read_text().replace("x1,x2,label", "花瓣长度,花瓣宽度,品种")
    Path("花.csv").write_text(text.replace(",-1\n", ",山鸢尾\n").replace(",+1\n", ",变色鸢尾\n"))
    page = show(browser, "花.csv")
    assert "Predicting 品种" in page.find_element("tag name", "main").text
    assert "花瓣长度" in page.find_element("id", "axes").text
    source = page.find_element("tag name", "img").get_attribute("src")
    assert "class 山鸢尾" in base64.b64decode(source.partition(",")[2]).decode()
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": dark})
    paper = page.find_element("tag name", "body").value_of_css_property("background-color")
    assert int(re.search(r"\d+", paper)[0]) < 64


def test_the_pages_size_is_bounded_on_large_data():
    rows = np.random.default_rng(0).normal(size=(200_000, 3))
    rows[:, 2] = rows.sum(axis=1) > 0
    np.savetxt("large.csv", rows, fmt="%.4f", delimiter=",")
    perceptron("compare", "large.csv", "--repeats", "2", "--report", "report.html")
    assert Path("report.html").stat().st_size < 3_000_000
