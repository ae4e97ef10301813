from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featsweep import UserError
from featsweep.applying.new_rows import RequiredColumns, model_columns
from featsweep.data.columns.dates import DateReader
from featsweep.data.read.files import read_file


def new_rows(text, needs, dates=None):
    Path("new.csv").write_text(text)
    raw = read_file("new.csv", text_columns=[*needs.categories, "id"], expected=needs.names)
    return model_columns(raw, "new.csv", needs, dates or DateReader(), "id")


def test_new_rows_come_under_the_models_names_and_spellings():
    text = "junk,Code,AREA,id\n?,1.0,2.5,007\ninf,,NA,008\nx,02,4,009\n"
    frame, rows = new_rows(text, RequiredColumns(["area", "code"], {"code": ["1"]}))
    codes = pd.Series(["1", "", "02"], dtype=object)
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"area": [2.5, np.nan, 4], "code": codes}))
    assert rows.ids.tolist() == ["007", "008", "009"]


@pytest.mark.parametrize(
    ("text", "needs", "row"),
    [
        ("area;town\n2,5;York\n", RequiredColumns(["area", "town"], {"town": []}), [2.5, "York"]),
        ("area\n2.5\n", RequiredColumns(["area"]), [2.5]),
        ("town\nNew York\n", RequiredColumns(["town"], {"town": []}), ["New York"]),
        ("flag,town\nTRUE,York\n", RequiredColumns(["flag"]), [1.0]),
        ("area,town\n1,York\n", RequiredColumns([]), []),
    ],
)
def test_one_new_row(text, needs, row):
    frame, rows = new_rows(text, needs)
    assert (frame.to_numpy().tolist(), rows.numbers.tolist()) == ([row], [0])


@pytest.mark.parametrize(
    ("text", "message"),
    [("areas\n1\n", "no column 'area'. Did you mean areas"), ("area\nbig\n", "line 2 has 'big'")],
)
def test_new_rows_that_do_not_fit_are_refused(text, message):
    with pytest.raises(UserError, match=message):
        new_rows(text, RequiredColumns(["area"]))


@pytest.mark.parametrize(("day_first", "date"), [(True, "2024-02-01"), (False, "2024-01-02")])
def test_dates_are_read_in_the_order_of_training(day_first, date):
    dates = DateReader(known={"sold": day_first})
    frame, _ = new_rows(
        "Sold,x\n01/02/2024,1\n,2\n", RequiredColumns(["sold"], dates=["sold"]), dates
    )
    assert frame["sold"].dtype.kind == "M"
    assert frame["sold"].tolist() == [pd.Timestamp(date), pd.NaT]
