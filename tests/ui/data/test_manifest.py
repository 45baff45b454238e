"""Sets are listed, kept on disk, and opened again as they were."""

import os
import time
from dataclasses import replace
from functools import cache, partial

import msgspec
import pytest

from nms_core.data import Workspace
from nms_core.formats import NamedFile
from nms_core.ui.data import uploads
from nms_core.ui.data.loading import added
from nms_core.ui.data.manifest import (
    CANDIDATES,
    PHOTOS,
    RIVAL,
    TEST_CANDIDATES,
    TRUTH,
    FileRequest,
    Manifest,
    Sets,
    manifest_of,
    restored,
)
from nms_core.ui.data.uploads import Upload
from tests.data.helpers import dataset
from tests.data.test_workspace import FRACTIONS, OBJECTS, photo, zipped

OPEN = NamedFile("open.csv", b"image,x,y,w,h,score\na.png,50,40,20,30,0.9\n")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("NMS_EXPLORER_CACHE", str(tmp_path))
    return tmp_path / "uploads"


def loaded(*steps, opening=None):
    sets = Sets(opening or Workspace.bundled())
    for role, file, *options in steps:
        sets = added(sets, FileRequest(role, Upload.of([file]), *options))
    return sets


def reloaded(sets, opening=None, later=None, browser="one"):
    opening = opening or Workspace.bundled()
    uploads.save("one", sets.uploads())
    text = msgspec.json.encode(manifest_of(sets, opening))
    fetch = cache(partial(uploads.fetch, browser))
    return restored(msgspec.json.decode(text, type=Manifest), later or opening, fetch)


def facts(workspace):
    sides = workspace.given_candidates, workspace.given_truth
    return (
        [None if side is None else side.items.boxes.tolist() for side in sides],
        [(file.name, file.read()) for file in workspace.photos.files],
        workspace.class_map,
        workspace.shared_images_only,
    )


ARCHIVE = zipped("all.zip", FRACTIONS, OBJECTS, photo())


@pytest.mark.parametrize(
    "steps",
    [
        [(CANDIDATES, FRACTIONS), (TRUTH, OBJECTS), (PHOTOS, photo())],
        [(CANDIDATES, ARCHIVE)],
        [(CANDIDATES, ARCHIVE), (CANDIDATES, OPEN, {"box_format": "cxcywh"})],
        [(CANDIDATES, OPEN, {"box_format": "xywh", "image_size": (200, 100)})],
        [(PHOTOS, photo()), (PHOTOS, photo("b.png")), (PHOTOS, photo(size=(9, 9)))],
    ],
)
def test_a_set_comes_back_as_it_was(steps):
    sets = loaded(*steps)
    back = reloaded(sets)
    assert facts(back.main) == facts(sets.main)
    assert not back.lost
    assert facts(reloaded(back).main) == facts(sets.main)


def test_choices_and_removals_come_back():
    main = loaded((CANDIDATES, ARCHIVE)).main.without_photos().without_empty_images()
    main = replace(main, class_map={0: 0})
    assert facts(reloaded(Sets(main)).main) == facts(main)


def test_other_models_a_test_set_and_an_open_question_come_back():
    sets = loaded((CANDIDATES, ARCHIVE), (RIVAL, FRACTIONS), (TEST_CANDIDATES, ARCHIVE))
    back = reloaded(replace(sets, waiting=FileRequest(TRUTH, Upload.of([OPEN]))))
    assert [[*rival.files] for rival in back.rivals] == [[FRACTIONS]]
    assert facts(back.test) == facts(sets.test)
    assert (back.waiting.role, [*back.waiting.files]) == (TRUTH, [OPEN])


def test_another_browser_cannot_open_them_and_is_not_given_the_sample():
    back = reloaded(loaded((CANDIDATES, FRACTIONS), (TRUTH, OBJECTS)), browser="another")
    assert back.lost == {CANDIDATES: "a.txt", TRUTH: "truth.csv"}
    assert not back.main.sample_title
    assert reloaded(back).lost == back.lost
    assert added(back, FileRequest(TRUTH, Upload.of([OBJECTS]))).lost == {CANDIDATES: "a.txt"}


def test_uploads_join_the_command_lines_data_only_while_that_is_open():
    opening = Workspace(dataset(["a.png"], [[0]]))
    sets = loaded((TRUTH, OBJECTS), opening=opening)
    assert facts(reloaded(sets, opening).main) == facts(sets.main)
    assert [*reloaded(sets, opening, later=Workspace.bundled()).lost] == [CANDIDATES]
    assert reloaded(Sets(Workspace.bundled()), opening).main is Workspace.bundled()


def test_the_store_keeps_what_is_open_within_its_size_and_for_a_week(store):
    old, new, large = (Upload.of([NamedFile("a", bytes(size))]) for size in (600, 600, 1200))
    assert uploads.save("one", [old], 1000) == []
    assert uploads.save("one", [large, new], 1000) == [large]
    assert uploads.fetch("one", old.receipt) is None
    assert [*uploads.fetch("one", new.receipt)] == [*new]
    (path,) = store.glob("*/*")
    assert store.stat().st_mode & 0o077 == 0
    os.utime(path, (0, time.time() - 8 * 86_400))
    uploads.tidy()
    assert not path.exists()


def test_without_a_disk_the_files_are_reported_as_not_kept(store):
    store.write_text("in the way", encoding="utf-8")
    upload = Upload.of([FRACTIONS])
    assert uploads.save("one", [upload]) == [upload]
