import shlex

import pytest

from featsweep import UserError

ACCOUNTS = """qty,rebate,price
1, $349.74 ," $4,160.50 "
2, $-   , $(45.10)
3,($12.00)," $(1,197.90)"
5," $1,218.36 ", $307.71
4,$ -,$20.00
"""


def test_a_spreadsheets_accounting_format_is_read(read):
    sample = read(ACCOUNTS, units=["$"], thousands="comma").sample
    assert sample.features.column("rebate")[:, 0].tolist() == [349.74, 0, -12, 1218.36, 0]
    assert sample.target.values.tolist() == [4160.5, -45.1, -1197.9, 307.71, 20]


@pytest.mark.parametrize(
    ("given", "advised"),
    [
        ({}, ['dataset.units=["£",kg]', "dataset.thousands=comma"]),
        ({"units": ["£", "kg"]}, ["dataset.thousands=comma"]),
        ({"thousands": "comma", "units": "kg"}, ['dataset.units=[kg,"£"]']),
    ],
)
def test_one_refusal_names_every_key_that_the_table_needs(given, advised, read):
    rows = (f'£{at}.50,{at} kg,"£{at},200.00",{at}.5\n' for at in range(1, 6))
    text = "each,mass,total,price\n" + "".join(rows)
    with pytest.raises(UserError) as refusal:
        read(text, **given)
    keys = str(refusal.value).partition("written: ")[2].partition(". Or")[0]
    assert shlex.split(keys) == advised
    features = read(text, units=["£", "kg"], thousands="comma").sample.features
    assert features.values[0].tolist() == [1.5, 1, 1200]
