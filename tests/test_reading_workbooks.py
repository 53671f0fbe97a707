"""Worksheets with a stray cell far from the table."""

import struct
import zipfile

import pytest
import xlsxwriter

import alsobought as ab
from tests.shops import FIVE, is_the_five


def workbook(path, strays, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        rows = [(i, name) for i, basket in enumerate(FIVE, 1) for name in basket.split()]
        for place, row in enumerate([("order", "product"), *rows]):
            sheet.write_row(place, 0, row)
        for row, column, value in strays:
            sheet.write(row, column, value, book.add_format({"bold": True}))
    return path


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("value", [" ", "x", 1, None])
@pytest.mark.parametrize("place", [(1_048_575, 16_383), (1_048_575, 700), (500, 16_383)])
def test_a_stray_cell_changes_nothing(tmp_path, place, value, inline):
    path = workbook(tmp_path / "o.xlsx", [(*place, value)], constant_memory=inline)
    assert is_the_five(ab.read_orders(path))


def test_cells_all_over_a_sheet_are_refused(tmp_path):
    path = workbook(tmp_path / "o.xlsx", [(50 * i, i, 1) for i in range(2, 16_384)])
    with pytest.raises(ab.LimitError, match="Delete the stray cells"):
        ab.read_orders(path)


def test_a_binary_sheet_is_judged_by_its_stated_range(tmp_path):
    with zipfile.ZipFile(tmp_path / "o.xlsb", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        stated = b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 1_048_575, 0, 16_383)
        archive.writestr("xl/worksheets/sheet1.bin", stated)
    with pytest.raises(ab.LimitError, match="1,048,576 rows and 16,384 columns"):
        ab.read_orders(tmp_path / "o.xlsb")


@pytest.mark.parametrize("strays", [[], [(1_048_575, 16_383, "x")]])
def test_a_large_sheet_states_its_own_range(tmp_path, monkeypatch, strays):
    monkeypatch.setattr("alsobought.reading.sparse_sheets._LARGE_SHEET_BYTES", 0)
    assert is_the_five(ab.read_orders(workbook(tmp_path / "o.xlsx", strays)))
