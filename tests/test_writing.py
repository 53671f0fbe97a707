import csv
import json

import openpyxl
import polars as pl
import pyarrow.parquet
import pytest

import alsobought as ab
from alsobought.writing.atomic import replacing

NAMES = ['Milk, 2% "light"', "=SUM(A1)", "Crème\nfraîche"]


def read(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.iter_rows()
        assert all(cell.data_type != "f" for row in rows for cell in row)
        return [
            {name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows
        ]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_names_survive(tmp_path, suffix):
    path, rules = tmp_path / f"out{suffix}", ab.association_rules([NAMES, NAMES[:2], ["x"]])
    ab.write_table(rules, path)
    back = [row["antecedent_names"] for row in read(path)]
    assert [json.loads(cell) if isinstance(cell, str) else cell for cell in back] == rules[
        "antecedent_names"
    ].to_list()
    assert [float(row["confidence"]) for row in read(path)] == rules["confidence"].to_list()
    ab.write_table(pl.DataFrame({"name": NAMES, "id": [2**60 + 1, 1, -2]}), path)
    guard = "'" * (suffix == ".csv")
    assert [(row["name"], int(row["id"])) for row in read(path)] == [
        (NAMES[0], 2**60 + 1),
        (guard + NAMES[1], 1),
        (NAMES[2], -2),
    ]


def test_csv_tells_excel_its_encoding_when_that_matters(tmp_path):
    for name, marked in (("tea", False), ("thé", True)):
        ab.write_table(ab.frequent_itemsets([[name]]), tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf") == marked


def test_too_long_for_a_worksheet(tmp_path):
    with pytest.raises(ab.OutputError, match="1,048,575"):
        ab.write_table(pl.DataFrame({"n": range(1_048_576)}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file(file, tmp_path):
    path = file("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
    ab.write_table(pl.DataFrame({"n": [1]}), path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_rules_get_plain_columns_for_look_ups(tmp_path, suffix):
    rules = ab.association_rules([["=tea", "jam", "egg"]], max_size=3, sort="count")
    ab.write_table(rules, path := tmp_path / f"rules.{suffix}")
    saved = pl.read_csv(path) if suffix == "csv" else pl.read_excel(path)
    assert saved.columns[:10] == rules.columns[:10]
    assert saved.columns[10:14] == [
        "antecedent",
        "consequent",
        "antecedent_name",
        "consequent_name",
    ]
    tea = "'=tea" if suffix == "csv" else "=tea"
    for side in ("antecedent", "consequent_name"):
        lists = rules[f"{side}s"].to_list()
        expected = [each[0].replace("=tea", tea) if len(each) == 1 else None for each in lists]
        assert saved[side].to_list() == expected


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx"])
@pytest.mark.parametrize(("large", "kind"), [(2**53 - 1, int), (2**53 + 1, str), (-(10**25), str)])
def test_ids_in_json_are_text_if_any_is_long(tmp_path, suffix, large, kind):
    rules = ab.association_rules([["7", str(large)]], antecedent=7)
    ab.write_table(rules, path := tmp_path / f"rules{suffix}")
    [row] = read(path)
    sides = [row[name] for name in ("antecedents", "consequents")]
    sides = sides if suffix == ".jsonl" else list(map(json.loads, sides))
    assert sides == [[kind(7)], [kind(large)]] and int(row["count"]) == 1


def test_only_the_kind_of_id_that_is_long_becomes_text(tmp_path):
    table = {"customer": [2**60], "rank": [1], "product": [7], "node": [{"id": 2**60, "n": 1}]}
    ab.write_table(pl.DataFrame(table), path := tmp_path / "out.jsonl")
    long = str(2**60)
    assert read(path) == [{"customer": long, "rank": 1, "product": 7, "node": {"id": long, "n": 1}}]


def test_the_command_line_gives_ids_one_type_for_the_whole_shop(cli, file, tmp_path):
    path = file(f"order,customer,product_id\n1,7,5\n1,7,6\n2,8,5\n3,{2**60},{2**60}\n")
    ab.fit(path, method="rules").save(model := tmp_path / "shop.model")
    for source in (path, model):
        row = json.loads(
            cli("recommend", source, "--customer", 8, "-n", 1, "--format", "jsonl").stdout
        )
        assert (row["customer"], row["rank"], row["product"]) == ("8", 1, "6")
    for _ in range(2):  # the second time, the file exists
        cli("rules", path, "-o", tmp_path / "rules.jsonl")
        assert read(tmp_path / "rules.jsonl")[0]["antecedents"] == ["6"]
