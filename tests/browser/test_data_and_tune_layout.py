"""Nothing on Data or Tune is cut off or overprinted, from a phone to a wide screen."""

from playwright.sync_api import expect

from nms_core.samples import LABELLED_SET
from tests.browser.data_page import answer, at_rest, go, open_tab, text_file, upload
from tests.browser.layout import SIZES, layout_faults

# Plotly follows a change of size a little later.
_CHARTS_FIT = """() => [...document.querySelectorAll(".js-plotly-plot")].every((chart) =>
  Math.abs(chart._fullLayout?.width - chart.closest(".stPlotlyChart").clientWidth) < 2)"""


def faults_of(page, name):
    faults = []
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(_CHARTS_FIT)
        found = layout_faults(page, "[data-testid=stMain]")
        faults += [f"{name}, {width} × {height}: {fault}" for fault in found]
    return faults


def faults_of_every_tab(page):
    titles = at_rest(page).get_by_role("tab").all_inner_texts()
    assert len(titles) >= 3
    return [fault for title in titles for fault in faults_of(open_tab(page, title), title)]


def test_with_ground_truth(visit):
    page = visit("/tune")
    expect(answer(page)).to_be_visible()
    assert faults_of_every_tab(page) + faults_of(go(page, "Data"), "Data") == []


def test_from_photos_and_a_question_to_candidates_alone(visit):
    page = visit("/data")
    upload(page, "Photos", sorted(LABELLED_SET.images.iterdir())[:2], "2 photos")
    faults = faults_of(page, "Photos")
    unclear = text_file("open.csv", "image,x,y,w,h,score\n1,50,40,20,30,0.9\n")
    upload(page, "Candidates", unclear, "Choose the reading")
    page.get_by_text("Name the columns yourself").click()
    faults += faults_of(page, "Readings")
    upload(page, "Candidates", LABELLED_SET.candidates, "candidates.json (")
    assert faults + faults_of_every_tab(go(page, "Tune")) == []


def test_the_photos_legend_stays_under_it_when_the_window_grows(visit):
    page = visit("/tune", viewport={"width": 390, "height": 844})
    photo = at_rest(page).locator(".st-key-tune-photo")
    expect(photo.locator(".legend")).to_be_visible()
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function(
        """() => {
          const place = (part) =>
            document.querySelector(`.st-key-tune-photo ${part}`)?.getBoundingClientRect();
          return place("image")?.width > 500 && place(".legend")?.top >= place("image").bottom;
        }"""
    )
