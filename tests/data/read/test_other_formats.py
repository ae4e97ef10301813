"""The files of R, SAS and Weka, Feather and JSON Lines keep their levels, dates and gaps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet

from featsweep import UserError

FILES = Path(__file__).with_name("files")
DAYS = pd.to_datetime(["2024-01-31", None, "2024-03-01", "2024-04-01"])
VISITS = pd.DataFrame(
    {"arm": ["drug", "placebo", None, "drug"], "n": [1, np.nan, 3, 4], "day": DAYS}
).assign(y=[1.5, 2.25, 3, 7])
ARFF = """% A comment
@relation visits
@attribute arm {placebo, drug}
@attribute n numeric
@attribute day date "yyyy-MM-dd"
@attribute y real
@data
drug,1,2024-01-31,1.5
placebo,?,?,2.25
?,3,2024-03-01,3
drug,4,2024-04-01,7
"""
WRITERS = {
    "feather": VISITS.to_feather,
    "jsonl": lambda path: VISITS.to_json(path, orient="records", lines=True, date_format="iso"),
    "xpt": lambda path: pyreadstat.write_xport(VISITS, path),
    "arff": lambda path: Path(path).write_text(ARFF),
}


def seconds(days):
    return [np.nan if pd.isna(day) else day.timestamp() for day in pd.to_datetime(days)]


def assert_visits(features):
    assert (features.levels["arm"], "day" in features.dates) == (("drug", "placebo"), True)
    for name, cells in {"arm": [0, 1, np.nan, 0], "n": VISITS.n, "day": seconds(DAYS)}.items():
        np.testing.assert_array_equal(features.column(name)[:, 0], cells)


@pytest.mark.parametrize("suffix", WRITERS)
def test_levels_dates_and_gaps_are_intact(suffix, load):
    WRITERS[suffix](f"t.{suffix}")
    assert_visits(load(f"t.{suffix}", "y", keep_dates=True).sample.features)


def test_json_lines_may_be_empty_and_a_broken_one_is_named(write, load):
    rows = '{"sold_at": 1700000000, "y": 1.5}\r\n\n{"y": 2.5, "sold_at": 5}\n{"y": 4}\n'
    features = load(write(rows, "t.jsonl"), "y").sample.features
    np.testing.assert_array_equal(features.column("sold_at")[:, 0], [1.7e9, 5, np.nan])
    with pytest.raises(UserError, match="line 5 is not one whole JSON object"):
        load(write(rows + '{"y": }\n', "t.jsonl"), "y")


def test_json_lines_may_hold_lists(write, load):
    rows = "".join(f'{{"box": [1, 2], "x": {at}, "y": {at / 3}}}\n' for at in range(4))
    assert load(write(rows, "t.jsonl"), "y").sample.features.names == ("x",)


def test_a_data_set_of_sas(load):
    assert_visits(load(FILES / "visits.sas7bdat", "y", keep_dates=True).sample.features)


@pytest.mark.parametrize(("name", "keys"), [("visits.rds", {}), ("both.rda", {"sheet": "visits"})])
def test_a_data_frame_of_r(name, keys, load):
    pytest.importorskip("rdata")
    dataset = load(FILES / name, "y", keep_dates=True, **keys)
    features = dataset.sample.features
    assert_visits(features)
    assert (features.levels["code"], features.levels["town"]) == (("1", "3"), ("Málaga", "York"))
    np.testing.assert_array_equal(features.column("ok")[:, 0], [1, 0, np.nan, 1])
    clocks = ["2024-07-01 09:30", "2024-01-01 23:00", None, "2024-01-02 01:00"]
    np.testing.assert_array_equal(features.column("at")[:, 0], seconds(clocks))
    assert dataset.rows.ids.tolist() == list("abcd")


def test_an_r_file_must_lead_to_one_data_frame(load):
    pytest.importorskip("rdata")
    assert load(FILES / "both.rda", "y", sheet="other").sample.features.names == ("x",)
    with pytest.raises(UserError, match=r"holds visits, other\. Name one as dataset\.sheet"):
        load(FILES / "both.rda", "y")
    with pytest.raises(UserError, match="holds no data frame"):
        load(FILES / "matrix.rds", "y")


def test_a_duration_does_not_start_again_after_a_day(load):
    stays = pd.DataFrame({"stay": [3600.0, 90_000, 400_000], "y": [1.5, 2, 4]})
    pyreadstat.write_sav(stays, "t.sav", variable_format={"stay": "DTIME11"})
    dataset = load("t.sav", "y")
    assert dataset.sample.features.values[:, 0].tolist() == stays.stay.tolist()
    assert "stay were read as seconds" in dataset.notes[0]


@pytest.mark.parametrize(("suffix", "name"), [("h5", "HDF5"), ("mat", "MATLAB"), ("json", "JSON")])
def test_a_format_that_is_not_read_is_refused_by_name(suffix, name, write, load):
    with pytest.raises(UserError, match=f"takes no {name} files"):
        load(write("a,y\n1,2\n", f"t.{suffix}"), "y")


def test_arff_may_quote_a_level_in_a_later_row_only(write, load):
    text = ARFF.replace("{placebo,", "{'a placebo',").replace("placebo,?", "'a placebo',?")
    features = load(write(text, "t.arff"), "y").sample.features
    assert (features.levels["arm"], len(features.values)) == (("a placebo", "drug"), 4)
    with pytest.raises(UserError, match="no @data line"):
        load(write("a,y\n1,2\n", "t.arff"), "y")


@pytest.mark.parametrize("suffix", ["parquet", "feather", "jsonl"])
def test_long_codes_beside_a_gap_stay_apart(suffix, load):
    codes = [2**60, 2**60 + 1, None, 2**60 + 2]
    rows = [{"code": code, "n": at or None, "y": at / 3} for at, code in enumerate(codes)]
    if suffix == "jsonl":
        Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    else:
        {"parquet": parquet.write_table, "feather": feather.write_feather}[suffix](
            pa.Table.from_pylist(rows), f"t.{suffix}"
        )
    features = load(f"t.{suffix}", "y", categorical=["code"]).sample.features
    assert features.levels["code"] == tuple(str(code) for code in codes if code)
    np.testing.assert_array_equal(features.column("n")[:, 0], [np.nan, 1, 2, 3])
