"""Small tablebases, each built once for all the tests that use it."""

import shutil

import pytest

import quarterturn as qt

SMALL = qt.game("house_of_doors", size=3, doors=5)  # 3,060,288 positions; the longest win takes 20 turns


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """An empty folder for tables."""
    monkeypatch.setenv("QUARTERTURN_TABLES", str(tmp_path / "tables"))
    return tmp_path / "tables"


@pytest.fixture(scope="session")
def small_table_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small_table")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUARTERTURN_TABLES", str(folder))
        patch.setattr("quarterturn.solving.tablebase.building.CHECKED", 10_000)
        qt.tablebase(SMALL, build=True)
    return folder


@pytest.fixture
def table(tables, small_table_folder):
    """The table of SMALL, in a file of the test's own."""
    shutil.copytree(small_table_folder, tables)
    return qt.tablebase(SMALL)
