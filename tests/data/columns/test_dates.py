import numpy as np
import pandas as pd
import pytest

from featsweep import UserError
from featsweep.data.columns.transformer_input import features_from

DAYS = pd.to_datetime(["2024-01-02", "2024-03-25", "2024-02-11", "2024-12-01"])
SECONDS = [day.timestamp() for day in DAYS]


def table(cells):
    return "sold;x;price\n" + "".join(f"{c};{at**2};{at}.5\n" for at, c in enumerate(cells))


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y 00:00", "%d%b%Y", "%B %d, %Y"),
        *("%Y年%m月%d日", "%Y-%m-%dT00:00:00+01:00", "%m/%d/%Y 12:00 am"),
    ],
)
def test_a_kept_date_is_seconds_since_1970(form, read):
    features = read(table([*(d.strftime(form) for d in DAYS), ""]), keep_dates=True).sample.features
    np.testing.assert_array_equal(features.values[:, 0], [*SECONDS, np.nan])
    assert features.dates == features.take_columns([0]).dates == {"sold"}
    assert features.take_columns([1]).dates == set()


def test_an_order_that_no_cell_proves_must_be_given(read):
    text = table(["01/01/2024", "01/02/2024", "03/04/2024"])
    with pytest.raises(UserError, match=r"'01/02/2024' at table.csv, line 3.*dataset.day_first"):
        read(text, keep_dates=True)
    values = read(text, keep_dates=True, day_first=True).sample.features.values
    assert values[1, 0] == pd.Timestamp("2024-02-01").timestamp()
    assert "preprocess.dates=parts" in read(text).notes[0]


@pytest.mark.parametrize("cell", ["soon", "30/02/2024", "02/13/2024", "12:30"])
def test_a_cell_that_is_no_date_is_refused(cell, read):
    with pytest.raises(UserError, match=f"line 8 has '{cell}'"):
        read(table([*(f"2{at}/01/2024" for at in range(6)), cell]), keep_dates=True)


def test_a_test_set_is_read_in_the_order_of_training(read, write):
    test = write(table(["01/02/2024", "03/02/2024"]), "test.csv")
    dataset = read(table(DAYS.strftime("%d/%m/%Y")), keep_dates=True, test_path=test)
    assert dataset.test.features.values[0, 0] == pd.Timestamp("2024-02-01").timestamp()
    assert (dataset.test.features.dates, dataset.day_first) == ({"sold"}, {"sold": True})


def test_times_of_day_stay_out(read):
    dataset = read(table(["10:30", "11:45", "09:00"]), keep_dates=True)
    assert dataset.left_out == {"sold": "dates or times"}


def test_a_frames_dates_may_have_any_dtype():
    zoned = DAYS.tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"a": DAYS, "b": zoned, "c": DAYS.to_period("D"), "d": DAYS.date})
    features = features_from(frame, keep_dates=True)
    assert (features.values.T.tolist(), features.dates) == ([SECONDS] * 4, {*"abcd"})


def test_the_time_column_is_a_date_or_a_number_without_gaps(read):
    text = table(DAYS.strftime("%d/%m/%Y"))
    assert read(text, time="sold").times.tolist() == SECONDS
    assert read(text, time="x").times.tolist() == [0, 1, 4, 9]
    quarters = read(table(["2023Q4", "2024-q1", "2024Q2"]), time="sold").times
    starts = ["2023-10-01", "2024-01-01", "2024-04-01"]
    assert quarters.tolist() == [pd.Timestamp(day).timestamp() for day in starts]
    with pytest.raises(UserError, match=r"dataset.time: 'sold' is missing at table.csv, line 4"):
        read(text.replace("11/02/2024", ""), time="sold")


@pytest.mark.parametrize("keys", [{}, {"keep_dates": True}, {"drop": "sold"}, {"index": "sold"}])
def test_dates_out_of_order_are_noted(keys, read):
    assert read(table(DAYS.strftime("%d/%m/%Y")), **keys).unordered_dates == ("sold",)
    assert read(table(DAYS.sort_values().strftime("%d/%m/%Y")), **keys).unordered_dates == ()


def test_rows_can_be_placed_after_some_are_dropped(read, houses):
    rows = read(houses.replace("950", "")).rows
    assert rows.place(1) == rows.take(np.array([1])).place(0) == "table.csv, line 4"
