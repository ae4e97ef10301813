import os

import building
import pytest
from helpers import SHARED
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        stop = pytest.fail if os.environ.get("FEATSWEEP_REQUIRE_SHARED") else pytest.skip
        stop("needs the data and R's reference answers in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def run():
    return building.run
