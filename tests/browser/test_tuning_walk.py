"""An engineer's whole visit: from real files to code that keeps the same boxes."""

import json
import re
from collections import defaultdict

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.data_page import upload


def by_image(results):
    """Rows of corners, score and class."""
    images = defaultdict(list)
    for row in json.loads(results.read_bytes()):
        x, y, width, height = row["bbox"]
        corners = [x, y, x + width, y + height]
        images[row["image_id"]].append([*corners, row["score"], row["category_id"]])
    return {image: np.array(rows) for image, rows in images.items()}


def test_from_uploads_to_opencv_code(shared, visit, settle):
    coco, page = shared / "coco", visit("/data")
    upload(page, "Candidates", coco / "candidates.json", "226,245")
    upload(settle(page), "Ground truth", coco / "ground_truth.json", "ground_truth.json")
    upload(settle(page), "Photos", sorted((coco / "images").iterdir()), re.compile(r"\b45 photos"))

    settle(page).get_by_role("banner").get_by_role("link", name="Tune").click()
    answer = page.get_by_test_id("nms-answer")
    expect(answer).to_contain_text("On 206 images with 1,765 objects")
    expect(answer).to_contain_text("Greedy NMS")

    settle(page).get_by_role("tab", name="Mistakes").click()
    page.get_by_role("combobox", name="Worst by").click()
    page.get_by_role("option", name="Misses: suppressed or decayed").click()
    expect(page.get_by_role("combobox", name="Worst by")).to_have_value(re.compile("suppressed"))
    person = (
        settle(page)
        .get_by_test_id("stHorizontalBlock")
        .filter(has_text=re.compile(r"^\d\. person: suppressed"))
        .first
    )
    lost, sentinel = re.search(r"(\w+) is suppressed by (\w+)", person.inner_text()).groups()
    person.get_by_role("button", name="See the step").click()
    expect(page.get_by_test_id("nms-step")).to_be_visible()
    expect(page.get_by_text(f"Sentinel {sentinel},").first).to_be_visible()
    expect(page.get_by_text(f"{lost} is suppressed by {sentinel}").first).to_be_visible()

    settle(page).get_by_role("banner").get_by_role("link", name="Tune").click()
    expect(answer).to_contain_text("On 206 images")
    settle(page).get_by_role("tab", name="Export").click()
    page.get_by_role("radio", name="OpenCV").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("cv2.dnn")
    pasted = {}
    exec(settle(page).get_by_test_id("stCode").locator("code").text_content(), pasted)
    with page.expect_download() as started:
        page.get_by_role("button", name="as COCO JSON").click()

    exported = by_image(started.value.path())
    assert sum(map(len, exported.values())) > 1000
    for image, rows in by_image(coco / "candidates.json").items():
        kept, _ = pasted["nms"](rows[:, :4], rows[:, 4], rows[:, 5])
        assert rows[kept] == pytest.approx(exported.get(image, rows[:0]))
