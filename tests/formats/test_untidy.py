"""Files as people save them read like clean ones; bad values are named by line and column."""

import json
import pickle
import re

import numpy as np
import pytest

from nms_core import InputError
from nms_core.formats import load, to_csv
from nms_core.formats.common import rows
from tests.formats.examples import (
    CSV,
    EXAMPLES,
    RESULTS,
    VOC,
    YOLO,
    class_names,
    named,
    npy,
    npz,
    opened,
)

HEADER, FIRST, SECOND = CSV.splitlines()
UNTIDY = {
    "semicolons and decimal commas": re.sub(r"\.(?=\d)", ",", CSV.replace(",", ";")),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CSV),
    "tabs": CSV.replace(",", "\t"),
    "spaces after commas": CSV.replace(",", ", "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CSV),
    "spaces before quotes": re.sub(r"[^,\n]+", r' "\g<0>"', CSV),
    "capitals and units": CSV.replace(HEADER, "Image,Label,SCORE ,X1 (px),Y1 (px),X_2,Y-2"),
    "title": 'Run 4, "night\n\nExported 2 May\n' + CSV,
    "separator line": "sep=,\n" + CSV,
    "blank rows": f"{HEADER}\n\n{FIRST}\n   \n{SECOND}\n,,,,,,\n\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "unnamed last column": f"{HEADER},\n{FIRST},0\n{SECOND},1\n",
    "joined files": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "old line ends": CSV.replace("\n", "\r"),
    "code fence": f"```csv\n{CSV}```\n",
    "tensors": CSV.replace("0.9", "tensor(0.9)").replace("0.25", "np.float32(0.25)"),
    "wide digits": CSV.replace("60", "６０"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("case", UNTIDY)
def test_untidy_tables(case, large, monkeypatch):
    monkeypatch.setattr(rows, "_LARGE_BYTES", 0 if large else 10**6)
    assert to_csv(opened("a.csv", UNTIDY[case])) == CSV.encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("case", ["csv", "results", "annotations", "yolo", "voc", "mot det"])
def test_files_saved_on_windows(case, encoding):
    clean = named("a", EXAMPLES[case][0]).data
    saved = clean.decode().replace("\n", "\r\n").encode(encoding)
    assert to_csv(opened("a", saved)) == to_csv(opened("a", clean))


@pytest.mark.parametrize("case", ["yolo", "yolo outlines", "dota", "kitti", "crowdhuman"])
def test_old_line_ends(case):
    clean = EXAMPLES[case][0]
    assert to_csv(opened("a.odgt", clean.replace("\n", "\r"))) == to_csv(opened("a.odgt", clean))


def test_spellings_of_a_word_are_one_class_but_letters_keep_their_case():
    labels = ["café", "cafe\u0301", " CAFÉ ", "café.", "a", "A"]
    loaded = load(named("a.csv", "x1,y1,x2,y2,label\n" + "".join(f"0,0,9,9,{x}\n" for x in labels)))
    assert class_names(loaded.dataset) == ["café"] * 4 + ["a", "A"]
    assert "'CAFÉ' as 'café'" in loaded.notices[0]


def test_thousands_are_read_where_the_file_shows_its_decimal_mark():
    assert opened("a", 'x1,y1,x2,y2\n0.5,0,"1,200","2,000.5"').items.boxes[0, 2] == 1200
    assert opened("a", "x1;y1;x2;y2\n0,5;0;1,200;2 000,5").items.boxes[0, 2] == 1.2


_RESULTS = "[\n" + ",\n".join(map(json.dumps, RESULTS)) + "\n]"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("150.5", "n/a"), r"line 3, column 6 \('x2'\): 'n/a' is not"),
        ("Title\n\n" + CSV.replace("0.25", "NaN"), "line 5, column 3 .*'NaN' is not a finite"),
        (CSV.replace("0.25", ""), "line 3, column 3 .*missing"),
        (CSV.replace("dog", ""), "line 3, column 2 .*missing"),
        (CSV.replace("150.5", "150,5"), "line 3: the row has 8 values where 7"),
        (CSV.replace("150.5", "99"), "line 3, column 4 .*negative width"),
        (CSV.replace("150.5", "1e300"), "line 3.*1e\\+300"),
        (CSV.replace("y2", "depth"), "line 1: the box has no column for y2"),
        ("x1,y1,x2,y2,x3,y3,x4,y4\n0,0,9,9,9,0,0,9", "line 2, column 1 .*crossed or concave"),
        ('x1,y1,x2,y2,name\n0,0,9,9,"dog\n0,0,9,9,cat\n', "line 2: .*quote may not be closed"),
        ("0 0.5 nan 0.2 0.2\n", "line 1, column 3: 'nan'"),
        ("My labels\n" + YOLO, "line 1: a row needs a class"),
        (CSV.replace("label", "score"), "two columns are called 'score'"),
        (CSV + "Total,,1.15,110,30,210.5,130\n", "line 4, column 1 .*totals"),
        ('x1,y1,x2,y2\n0,0,"1,200",9\n', "line 2, column 3 .*decimals or thousands"),
        (CSV.replace("dog", "café").encode("cp1252"), "line 3, column 10: .*UTF-8"),
        (_RESULTS.replace("0.25", '"high"'), 'line 3, column 73: expected a number.*"score"'),
        (_RESULTS.replace("0.25", "NaN"), "line 3, column 73: NaN"),
        (_RESULTS.replace(', "score": 0.25', ""), 'line 3, column 1: .*no value for "score"'),
        (_RESULTS.replace("50.5, ", ""), "line 3, column 43: .*four numbers, not 3"),
        (_RESULTS.replace("50.5", "-5"), "line 3, column 1: .*negative width"),
        (_RESULTS[:-9], "line 3.*stops short"),
        (YOLO + "\n2 0.5 0.5 oops 0.1\n", "line 4, column 4: 'oops'"),
        (YOLO + "2 0.5 0.5 0.1\n", "line 3: a row needs a class and four numbers"),
        (YOLO + "2 0.5 0.5 0.1 0.1 0.9\n", "line 3: this row has a confidence"),
        (YOLO + "2 250 0.5 0.1 0.1\n", "line 3, column 2: 250 is not a fraction"),
        (YOLO + "2.5 0.5 0.5 0.1 0.1\n", "line 3, column 1: 2.5 is not a class"),
        (VOC.replace(">60<", ">wide<"), "line 6, column 1: 'wide'"),
        (VOC.replace("<ymax>80</ymax>", ""), "line 3, column 1: <bndbox> has no <ymax>"),
        (VOC.replace("</size>", ""), r"line \d+, column \d+: this is not valid XML"),
        (npy([[0, 0, 9, 9, 1], [0, 0, 9, np.nan, 1]]), "row 1: the box holds nan"),
        (npy([[0, 0, 9, 9, 3, 0.5]]), "may have been swapped"),
        (npy(np.ones((20, 7)) / 2), r"shape \(20, 7\)"),
        (npy(np.ones((9, 5)))[:-8], "damaged or incomplete"),
        (npy(np.array([{}], object)), "pickled"),
        (npz(boxes=np.array([{}], object)), "pickled"),
        (npz(boxes=np.ones((2, 4)), scores=[1]), "one row per box"),
        (pickle.dumps(RESULTS), "pickle"),
        ("", "is empty"),
        ("Dear reader,\n", "unknown format"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
@pytest.mark.parametrize("large", [False, True])
def test_bad_input_is_placed(content, message, large, monkeypatch):
    monkeypatch.setattr(rows, "_LARGE_BYTES", 0 if large else 10**6)
    with pytest.raises(InputError, match=rf"^input\b.*{message}"):
        opened("input", content)


def test_a_bad_value_deep_in_a_long_file_is_placed():
    lines = [json.dumps(RESULTS[0])] * 9_000 + [json.dumps(RESULTS[0] | {"score": "x"})]
    with pytest.raises(InputError, match="line 9001, column 70"):
        opened("a.json", "[" + ",\n".join(lines) + "]")
    with pytest.raises(InputError, match="line 50002, column 3"):
        opened("a.csv", HEADER + f"\n{FIRST}" * 50_000 + "\n" + FIRST.replace("0.9", "x"))
