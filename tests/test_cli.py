import csv
import io
import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import alsobought as ab


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "shop.csv"
    ab.sample_shop(customers=100).write_csv(path)
    return path


@pytest.mark.parametrize(
    ("arguments", "function", "options"),
    [
        (
            "rules --min-support 1% --min-lift 2 --max-size 3 --exclude Bananas",
            ab.association_rules,
            {"min_support": 0.01, "min_lift": 2, "max_size": 3, "exclude": 101},
        ),
        (
            "rules --by store --top 3 --level aisle",
            ab.association_rules,
            {"by": "store", "top": 3, "level": "aisle"},
        ),
        (
            "itemsets --kind closed --since 2026-04-01",
            ab.frequent_itemsets,
            {"kind": "closed", "since": "2026-04-01"},
        ),
        (
            "neighbors -k 3 --sample 20 --seed 1 --threads 1",
            ab.similar_customers,
            {"k": 3, "sample": 20, "seed": 1},
        ),
        (
            "recommend --customer 1001 --cart 101 -n 4",
            ab.collaborative_filtering,
            {"customers": 1001, "cart": 101, "n": 4},
        ),
    ],
)
def test_commands_equal_the_library(cli, shop, arguments, function, options):
    done = cli(*arguments.split(), shop, "--format", "jsonl")
    assert done.stdout == function(shop, **options).write_ndjson() != ""
    assert "order = order_id" in done.stderr


def test_a_pipe_gets_every_row_as_csv(cli, shop):
    done = cli("rules", "-", input=shop.read_text())
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [json.loads(row["antecedents"]) for row in rows] == ab.association_rules(shop)[
        "antecedents"
    ].to_list()
    assert list(rows[0])[:10] == [
        "antecedents",
        "consequents",
        "antecedent_names",
        "consequent_names",
        "count",
        "antecedent_count",
        "consequent_count",
        "support",
        "confidence",
        "lift",
    ]
    assert "No threshold given" in done.stderr and "Frequent: " in done.stderr


def test_a_terminal_gets_a_table_that_names_cannot_drive(file):
    path = file("order,item\n1,[red]tea\n1,\x1b[2Jjam\n")
    ours, theirs = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "alsobought", "rules", path],
        stdout=theirs,
        stderr=theirs,
        check=True,
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    assert b"also have" in screen and b"[red]tea" in screen and b"\x1b[2J" not in screen


def test_inspect(cli, file):
    shown = cli(
        "inspect", file("order,customer,item,qty\n1,a,tea,1\n1,a,jam,1\n2,a,egg,-1\n")
    ).stdout
    for expected in (
        "products per order",
        "orders per customer",
        "1 line, quantity of zero or less",
        "egg",
    ):
        assert expected in shown


def test_demo(cli):
    tour = cli("demo").stdout
    assert "synthetic" in tour and "4. What to offer a guest" in tour and tour == cli("demo").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rules nowhere.csv", "no file or folder"),
        ("rules empty.csv", "is empty"),
        ("rules odd.csv", "--product-column"),
        ("rules orders.csv --min-support 2", "--min-support is 2"),
        ("rules orders.csv --min-count many", "--min-count"),
        ("neighbours orders.csv --customer 9", "Unknown customer"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(cli, file, tmp_path, arguments, cause):
    inputs = {
        file("order,customer,item\n1,1,a\n"),
        file("", "empty.csv"),
        file("order,x\n1,a\n", "odd.csv"),
    }
    done = cli(*arguments.split(), "-o", "out.csv", "-q", status=2, cwd=tmp_path)
    errors = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert len(errors) == 1 and cause in errors[0] and not done.stdout
    assert set(tmp_path.iterdir()) == inputs


def test_an_output_never_overwrites_its_input(cli, file, tmp_path):
    path = file("order,item\n1,a\n1,b\n")
    (tmp_path / ".link.csv").symlink_to(path)
    cli("rules", path, "-o", tmp_path / ".link.csv", status=2)
    cli("rules", tmp_path, "-o", path, status=2)
    with path.open() as stream:
        cli("rules", "-", "-o", path, status=2, stdin=stream)
    assert path.read_text() == "order,item\n1,a\n1,b\n"
    for _ in range(2):
        assert "Wrote 2 rows" in cli("rules", tmp_path, "-o", tmp_path / "rules.csv").stderr


def test_an_empty_result_succeeds_and_says_why(cli, file):
    done = cli("rules", file("a,b\na,b\nc,d\ne,f\ng,h\n"), "--min-support", "0.5")
    assert len(done.stdout.splitlines()) == 1 and "0.4" in done.stderr


@pytest.mark.parametrize("command", ["", "rules", "recommend"])
def test_help_is_light_and_has_examples(cli, command):
    done = cli(*command.split(), "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Examples:" in done.stdout and "click" in done.stderr
    assert "numba" not in done.stderr and "polars" not in done.stderr


def test_ctrl_c_stops_a_search_that_would_never_end(file, tmp_path):
    ab.frequent_itemsets([[1, 2]], kind="closed")
    path = file(
        "".join(" ".join(str(p) for p in range(60) if p != gap) + "\n" for gap in range(60))
    )
    command = [
        sys.executable,
        "-m",
        "alsobought",
        "itemsets",
        path,
        "--min-count",
        "25",
        "--kind",
        "closed",
        "--min-size",
        "50",
        "-o",
        tmp_path / "out.csv",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not process.stderr.readline().startswith("Shape"):
            assert process.poll() is None
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == [path]


def test_a_terminal_shows_each_pair_once_and_tells_namesakes_apart(cli, file):
    orders = ["1,2", "1,2", "1,2", "2", "3,4", "3,4", "3", "5,6"]
    names = dict(zip("123456", ["Tea", "Jam", "Mug", "Mug", "Egg", "Ham"], strict=True))
    path = file(
        "order,customer,sku,product_name\n"
        + "".join(
            f"{i},{i // 2},{sku},{names[sku]}\n"
            for i, basket in enumerate(orders)
            for sku in basket.split(",")
        )
    )
    shown = cli("rules", path, "--sort", "count", "--top", 2, "--format", "table").stdout
    header, _, *rows = (re.split(r"\s{2,}", line.strip()) for line in shown.splitlines())
    assert header[:4] == ["orders with", "also have", "orders", "customers"]
    assert [row[:4] for row in rows[:-1]] == [
        ["Tea", "Jam", "3", "2"],
        ["Mug (4)", "Mug (3)", "2", "1"],
    ]
    assert "Each pair is shown once" in rows[-1][0]
    assert len(cli("rules", path).stdout.splitlines()) == 1 + 6


@pytest.mark.parametrize("command", ["inspect", "neighbours", "itemsets", "recommend", "evaluate"])
def test_exclude_takes_a_scope(cli, shop, command):
    arguments = [command, shop, *(["--method", "rules"] if command == "evaluate" else [])]
    without = cli(*arguments, "--exclude", "department:produce").stdout
    assert "Bananas" not in without and without != cli(*arguments).stdout
