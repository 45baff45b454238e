"""What is declared decides; otherwise one reading explains everything, or there is a question."""

from collections import Counter

import numpy as np
import pytest

from nms_core import InputError
from nms_core.data.scenes import reading_scene
from nms_core.formats import UnclearReading, load, pasted, read
from tests.formats import yolo_rows
from tests.formats.examples import BOXES, CSV, SCORES, YOLO, class_names, named, opened, photo


def question(*files, **options):
    with pytest.raises(UnclearReading) as caught:
        load([named(*file) for file in files], **options)
    return caught.value


def offered(error):
    return [value for reading in error.readings for value in reading.options.values()]


@pytest.mark.parametrize("kind", yolo_rows.KINDS)
@pytest.mark.parametrize(("scored", "tracked"), yolo_rows.TAILS)
def test_a_folder_of_simulated_yolo_text_reads_rightly(kind, scored, tracked):
    outcomes = {yolo_rows.outcome(seed, kind, scored, tracked, files=20) for seed in range(3)}
    assert outcomes <= ({"read", "asked"} if kind == "keypoints" else {"read"})


@pytest.mark.parametrize("kind", yolo_rows.KINDS)
def test_one_simulated_file_is_read_rightly_or_asked_about(kind):
    cases = [(seed, kind, *tail) for seed in range(25) for tail in yolo_rows.TAILS]
    outcomes = Counter(yolo_rows.outcome(*case) for case in cases)
    assert outcomes.keys() <= {"read", "asked"}
    assert outcomes["read"] >= (100 if kind in ("person", "rotated") else 70)


POSE_OR_OUTLINE = "0 0.5 0.5 0.4 0.3 0.6 0.35 0.65 0.55 0.55 0.6\n"


def test_a_declaration_settles_what_the_rows_leave_open():
    rows = ("set/labels/a.txt", POSE_OR_OUTLINE)
    assert offered(question(rows)) == ["class,outline", "class,cx,cy,w,h,keypoints"]
    for name, text, left in (
        ("set/data.yaml", "kpt_shape: [3, 2]", 0.3),
        ("set/args.yaml", "task: segment", 0.4),
    ):
        assert read([named(*rows), named(name, text)]).items.boxes[0, 0] == pytest.approx(left)
    assert question(rows, ("other/data.yaml", "kpt_shape: [3, 2]")).readings
    assert "kpt_shape" in str(question(rows, ("set/data.yaml", "kpt_shape: [17, 3]")))


def test_the_other_files_of_a_folder_settle_it_too():
    files = [named("a.txt", POSE_OR_OUTLINE), named("b.txt", "0 0.1 0.1 0.3 0.1 0.2 0.4")]
    assert read(files).items.boxes[0].tolist() == [0.4, 0.3, 0.65, 0.6]
    with pytest.raises(InputError, match=r"b\.txt, line 1: this row has a confidence"):
        read([named("a.txt", YOLO), named("b.txt", "0 0.5 0.5 0.2 0.2 0.9")])


def test_frames_in_which_the_tracker_follows_nothing_have_no_ids():
    rows = {"1.txt": "0 .5 .5 .2 .2 .9 1\n0 .3 .3 .2 .2 .8 2", "2.txt": "0 .5 .5 .2 .2 .7"}
    assert read([named(*file) for file in rows.items()]).items.scores.tolist() == [0.9, 0.8, 0.7]


def test_an_answer_is_for_its_own_files_alone():
    files = [("one/a.csv", "x,y,w,h\n40,50,20,10"), ("two/b.csv", "x,y,w,h\n40,50,20,10")]
    answers = {question(*files).name: {"box_format": "xywh"}}
    second = question(*files, answers=answers)
    assert (list(answers), second.name) == (["one/a.csv"], "two/b.csv")
    answers[second.name] = second.readings[1].options
    both = read([named(*file) for file in files], answers=answers)
    assert both.items.boxes[:, 0].tolist() == [40, 30]


def test_one_question_covers_a_folder_and_each_reading_can_be_drawn():
    files = [("d/a.txt", "cat 0.9 40 50 60 70"), ("d/b.txt", "dog 0.8 40 50 20 10")]
    error = question(*files, ("b.jpg", photo()))
    assert (error.name, offered(error)) == ("d/*.txt", ["xywh", "cxcywh"])
    scenes = [reading_scene(reading, error.photos) for reading in error.readings]
    assert [scene.detections.boxes[0, 0] for scene in scenes] == [40, 30]
    assert all(scene.photo for scene in scenes)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("10,20,50,60,0.9,3,-1,-1\n100,10,50.5,40,0.25,4,-1,-1", "x1,y1,w,h,score,class,-,-"),
        ("10,20,50,60,0.9,3,0,0\n100,10,50.5,40,0.25,4,0,1", "left,top,w,h,score,class,..."),
        ("a;b;c;d;e;f\n3;0,9;10;20;60;80\n4;0,25;100;10;150,5;50", "class,score,x1,y1,x2,y2"),
        (
            "k,p,a,b,c,d\n3,0.9,10,20,60,80\n4,.25,100,10,150.5,50",
            "x1=a,y1=b,x2=c,y2=6,score=p,class=k",
        ),
        ('k,p,r\n3,0.9,"[10,20,60,80]"\n4,0.25,"[100,10,150.5,50]"', "class,score,xyxy"),
        (
            [{"k": 3 + n, "p": SCORES[n], "r": BOXES[n]} for n in range(2)],
            "class=k,score=p,xyxy=r",
        ),
    ],
)
def test_any_table_opens_once_its_columns_are_named(content, columns):
    with pytest.raises(InputError, match="unknown format"):
        opened("a", content)
    items = opened("a", content, columns=columns).items
    assert (items.boxes.tolist(), items.scores.tolist()) == (BOXES, SCORES)
    assert items.labels.tolist() == [3, 4]


def test_an_unknown_table_comes_with_its_first_rows():
    error = question(("sku.csv", "a.jpg,10,20,60,80,object,200,100"))
    assert "--columns" in str(error) and error.table.rows[0][5] == "object"
    columns = "image,x1,y1,x2,y2,class,image_width,image_height"
    loaded = load(named("sku.csv", ",".join(error.table.rows[0])), columns=columns)
    assert loaded.dataset.images[0].width == 200
    assert loaded.table.columns == columns.split(",")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("x1,y1,x2,y2", "7 columns, but 4 are named"),
        ("score=nope", "no column 'nope'"),
        ("image,kind,score,x1,y1,x2,y2", "'kind' is not a column's role"),
        ("image,class,score,x1,y1,x2,-", "no column for y2"),
    ],
)
def test_bad_columns_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        opened("a.csv", CSV, columns=columns)


@pytest.mark.parametrize(
    ("header", "values", "choices"),
    [
        ("shot", (1, 2), ["image=shot", "skip=shot"]),
        ("timestamp", (0.04, 0.08), ["image=timestamp", "skip=timestamp"]),
        ("id", (1, 2), ["image=id", "skip=id"]),
        ("source", ("yard", "gate"), ["image=source", "source=source"]),
        ("name", ("yard", "gate"), ["image=name", "name=name"]),
        ("angle", (0.5, 0.1), ["radians=angle", "degrees=angle", "skip=angle"]),
    ],
)
def test_a_column_that_could_change_the_result_is_never_dropped(header, values, choices):
    rows = [f"0,0,9,9,0.5,cat,{values[0]}"] * 50 + [f"0,0,9,9,0.5,cat,{values[1]}"]
    content = "\n".join([f"x1,y1,x2,y2,score,label,{header}", *rows])
    assert offered(question(("a.csv", content))) == choices
    assert len(opened("a.csv", content, columns=choices[-1])) == 1
    assert len(opened("a.csv", content, columns=choices[0])) == (1 if header == "angle" else 2)


def test_a_score_under_an_unknown_name_is_asked_about():
    assert offered(question(("a.csv", CSV.replace("score", "quality"))))[0] == "score=quality"


@pytest.mark.parametrize(
    ("header", "rows", "ids"),
    [
        ("still", ["a.jpg", "b.jpg"], ["a.jpg", "b.jpg"]),
        ("source", ["a.jpg", "b.jpg"], ["a.jpg", "b.jpg"]),
        ("video,frame", ["a,1", "b,1"], ["a/1", "b/1"]),
        ("path,frame", ["a.mp4,1", "a.mp4,2"], ["a.mp4/1", "a.mp4/2"]),
    ],
)
def test_every_column_that_names_the_image_counts(header, rows, ids):
    lines = [f"{header},x1,y1,x2,y2", *(f"{row},0,0,9,9" for row in rows)]
    assert [image.id for image in opened("a.csv", "\n".join(lines)).images] == ids


def test_coco_like_records_with_an_image_key_of_their_own():
    rows = [{"image": name, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1} for name in "ab"]
    assert len(opened("a.json", rows, box_format="xywh")) == 2


@pytest.mark.parametrize("first", [("000012", "000015"), ("1", "1", "2")])
def test_a_first_column_that_may_count_images_is_asked_about(first):
    text = "".join(f"{value} 0.9 10 20 60 80\n" for value in first)
    choices = offered(question(("a.txt", text), box_format="xyxy"))
    assert choices == ["class,score,x1,y1,x2,y2", "image,score,x1,y1,x2,y2"]


def test_frames_of_a_video_under_an_unknown_name_are_asked_about():
    text = CSV.replace("a.jpg", "a.mp4").replace("y2", "y2,t").replace("80", "80,1")
    assert offered(question(("a.csv", text.replace(",50", ",50,2"))))[0] == "frame=t"


def test_keys_beside_cocos_own_are_not_dropped():
    row = {"image_id": 1, "category_id": 1, "bbox": [40, 40, 40, 20], "score": 1}
    assert len(opened("a.json", [row | {"frame": 1}, row | {"frame": 2}])) == 2
    assert opened("a.json", [row | {"model": "a"}, row | {"model": "b"}]).items.sources[1] == 1
    assert offered(question(("a.json", [row | {"angle": 1}])))[0] == "radians=angle"
    turned = opened("a.json", {"annotations": [row | {"attributes": {"rotation": 30}}]})
    np.testing.assert_allclose(turned.items.corners[0, 0], [47.68, 31.34], atol=0.01)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0 1 0.5 0.5 0.2 0.1\n0 2 0.3 0.3 0.2 0.1", "class,-,cx,cy,w,h"),
        ("0 .5 .5 .2 .1 .3 .9\n0 .3 .3 .2 .1 1.2 .8", "class,cx,cy,w,h,radians,score"),
    ],
)
def test_other_tools_rows_that_look_like_yolos_are_asked_about(text, columns):
    assert columns in offered(question(("a.txt", text)))
    centre = opened("a.txt", text, columns=columns).items.boxes[0].reshape(2, 2).mean(axis=0)
    np.testing.assert_allclose(centre, [0.5, 0.5])


def test_class_names_may_have_spaces():
    text = "traffic light 0.9 10 20 60 80\ndog 0.25 100 10 150.5 50"
    assert class_names(read(pasted(text), box_format="xyxy")) == ["traffic light", "dog"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\n'),
        ("a.json", {"predictions": [{"label": "cat", "polygon": [1, 2, 3]}]}),
        ("a.xml", "<dataset><image/></dataset>"),
        ("wider.txt", "a/b.jpg\n2\n1 2 30 40 0 0 0 0 0 0\n5 6 30 40 2 0 0 0 1 0\n"),
        ("keras.txt", "a.jpg 1,2,30,40,0 5,6,70,80,1\nb.jpg 1,2,30,40,0\n"),
    ],
)
def test_an_unknown_format_says_so(name, content):
    with pytest.raises(InputError, match="unknown format"):
        opened(name, content)


@pytest.mark.parametrize(
    "content",
    [
        {"shapes": [{"label": "nose", "points": [[5, 5]], "shape_type": "point"}]},
        {"shapes": [{"label": "a", "points": [[5, 5], [9, 9]], "shape_type": "blob"}]},
        '<annotations><image name="a.jpg"><points label="a" points="1,1"/></image></annotations>',
        "<annotation><item><bndbox/></item></annotation>",
    ],
)
def test_a_file_with_content_never_reads_as_empty(content):
    with pytest.raises(InputError, match=r"holds only|unknown shape_type"):
        opened("a", content)


def test_a_label_file_that_cannot_be_read_stops_its_folder():
    with pytest.raises(InputError, match=r"b\.json, line 1"):
        read([named("a.json", {"shapes": []}), named("b.json", '{"sha')])
    assert len(read([named("a.txt", YOLO), named("README.txt", "1 2 3 go")])) == 1


def test_one_photo_and_one_unnamed_list_belong_together():
    loaded = load([pasted(YOLO), named("street.jpg", photo())])
    np.testing.assert_allclose(loaded.dataset.items.boxes, BOXES)
    assert loaded.photos.find(loaded.dataset.images[0]).name == "street.jpg"
    assert read([pasted(YOLO), named("a.jpg", photo()), named("b.jpg", photo())]).normalised
