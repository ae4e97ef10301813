import pandas as pd


def test_many_duplicates_are_flagged_unless_chance_explains_them(noise, build):
    assert "10 of 70 rows match" in build(pd.concat([noise, noise[:10]])).warnings[0]
    assert build(noise > 0).warnings == ()


def test_rows_with_different_identifiers_are_not_called_copies(build, noise):
    table = pd.concat([noise, noise[:10]]).assign(id=range(70))
    assert "though their identifiers differ" in build(table, index="id").warnings[0]
