"""Full disks, signals, other users and odd options: a result or one message, and no litter."""

import inspect
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import alsobought as ab
from alsobought.mining.thresholds import fraction
from tests.shops import lines

SHOP = lines([("ann@shop.test", "ab"), ("ann@shop.test", "ac"), ("bo@shop.test", "ad")])
NOBODY = 65_534


@pytest.fixture(scope="module")
def orders(grocer, tmp_path_factory):
    grocer.write_csv(path := tmp_path_factory.mktemp("shop") / "orders.csv")
    return path


def limited(kind, size):
    return partial(resource.setrlimit, kind, (size, size))


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("form", ["csv", "jsonl", "table"])
@pytest.mark.parametrize("target", ["out", "/dev/full"])
def test_standard_output_on_a_full_disk(orders, tmp_path, target, form, unbuffered):
    with (tmp_path / target).open("wb") as file:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "alsobought", "itemsets", orders, "--format", form, "-q"],
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=limited(resource.RLIMIT_FSIZE, 500),
        )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot write to standard output")


def test_a_closed_standard_output_matters_only_if_it_is_used(cli, orders, tmp_path):
    closed = partial(os.close, 1)
    cli("rules", orders, "-o", tmp_path / "rules.csv", preexec_fn=closed)
    assert "standard output" in cli("rules", orders, status=2, preexec_fn=closed).stderr


def test_notes_that_cannot_be_shown_cost_no_result(orders, tmp_path):
    for redirect in ("2>/dev/full", "2>&-"):
        command = f"{sys.executable} -m alsobought itemsets {orders} --top 3 {redirect}"
        assert len(subprocess.check_output(command, shell=True).splitlines()) == 4


@pytest.mark.parametrize(
    "command",
    [
        *(f"rules -o out.{suffix}" for suffix in ("csv", "jsonl", "parquet", "xlsx")),
        "report -o out.html",
        "fit --method rules -o out.model",
        "graph load --to out.graph",
        "graph export -o .",
    ],
)
def test_a_file_on_a_full_disk(cli, orders, tmp_path, command):
    env = os.environ | {"TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    full = limited(resource.RLIMIT_FSIZE, 10_000)
    done = cli(*command.split(), orders, status=2, cwd=tmp_path, env=env, preexec_fn=full)
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot write")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_leaves_the_old_file(orders, file, tmp_path, number):
    path = file("old", "rules.xlsx")
    script = (
        f"import os, signal; os.fsync = lambda _: signal.raise_signal({number:d});"
        f"signal.signal({number:d}, signal.SIG_DFL); from alsobought.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "rules", orders, "-o", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == -number and "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_no_input_is_overwritten(cli, orders, file, tmp_path):
    stock = file("Bananas\n", "stock.csv")
    ab.graph.load(SHOP, tmp_path / "shop.graph")
    for command in (
        ["recommend", orders, "--only-file", stock],
        ["recommend", orders, "--only-file", "-"],
    ):
        with stock.open() as piped:
            assert "not overwritten" in cli(*command, "-o", stock, status=2, stdin=piped).stderr
    with file("RETURN 1", "query.csv").open() as piped:
        command = ["graph", "query", tmp_path / "shop.graph", "-", "-o", piped.name]
        assert "not overwritten" in cli(*command, status=2, stdin=piped).stderr
    assert stock.read_text() == "Bananas\n"


def mode(path):
    return path.stat().st_mode & 0o777


def test_files_with_customers_are_closed_to_others(tmp_path):
    before = os.umask(0o022)
    try:
        ab.fit(SHOP).save(tmp_path / "shop.model")
        ab.graph.load(SHOP, tmp_path / "shop.graph")
        ab.graph.export(SHOP, tmp_path)
        ab.write_table(ab.recommend(SHOP), tmp_path / "offers.csv")
        ab.write_table(ab.similar_customers(SHOP), tmp_path / "near.xlsx")
        ab.write_table(ab.frequent_itemsets(SHOP, by="customer_id"), tmp_path / "habits.csv")
        ab.write_table(ab.recommend(SHOP, cart="a"), tmp_path / "guest.csv")
        ab.write_table(ab.association_rules(SHOP), tmp_path / "rules.csv")
        ab.web.report(SHOP, tmp_path / "report.html")
    finally:
        os.umask(before)
    open_to_all = {path.name for path in tmp_path.iterdir() if mode(path) != 0o600}
    assert open_to_all == {"guest.csv", "rules.csv", "report.html", "constraints.cypher"}
    assert mode(tmp_path / "rules.csv") == 0o644


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


@as_root
@pytest.mark.parametrize(
    "write", [lambda path: ab.fit(SHOP).save(path), partial(ab.graph.load, SHOP)]
)
def test_a_replacement_keeps_the_owner_the_group_and_the_mode(tmp_path, write):
    write(path := tmp_path / "shop")
    os.chown(path, NOBODY, 123)
    path.chmod(0o440)
    os.utime(path, (0, 0))
    write(path)
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (NOBODY, 123, 0o440)
    assert path.stat().st_mtime > 0


@as_root
def test_a_group_that_cannot_be_kept_opens_the_file_to_no_other(caplog):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, -1)
        ab.write_table(SHOP, path := Path(folder, "lines.csv"))
        os.chown(path, NOBODY, 123)
        path.chmod(0o640)
        os.seteuid(NOBODY)
        try:
            ab.write_table(SHOP, path)
        finally:
            os.seteuid(0)
        assert mode(path) == 0o600 and "could not keep its owner and group" in caplog.text


def test_a_graph_is_not_replaced_under_a_writer(cli, orders, tmp_path):
    ab.graph.load(SHOP, path := tmp_path / "shop.graph")
    with ab.graph.connect(path, write=True) as graph:
        ab.graph.query(graph, "MATCH (p:Product) SET p.product_name = 'kept'", write=True)
        assert {mode(each) for each in tmp_path.iterdir()} == {0o600}  # its log too
        with pytest.raises(ab.OutputError, match="open for writing"):
            ab.graph.load(SHOP, path)
        with pytest.raises(ab.graph.GraphError, match="open already"):
            ab.graph.query(path, "RETURN 1")
        shutil.copy(path, tmp_path / "backup")  # which costs this process its POSIX lock
        assert "open for writing" in cli("graph", "load", orders, "--to", path, status=2).stderr
    names = "MATCH (p:Product) RETURN DISTINCT p.product_name"
    with ab.graph.connect(path) as reader:
        assert ab.graph.query(path, names).item() == "kept"
        ab.graph.load(SHOP, path)
        assert ab.graph.query(reader, names).item() == "kept"
    assert ab.graph.query(path, names).height == 4


def test_a_graph_under_a_limit_on_addresses(cli, orders, tmp_path):
    path, limit = tmp_path / "shop.graph", limited(resource.RLIMIT_AS, 8_000_000_000)
    cli("graph", "load", orders, "--to", path, preexec_fn=limit)
    users = cli("graph", "query", path, "MATCH (u:User) RETURN count(u) AS n", preexec_fn=limit)
    assert users.stdout.split() == ["n", "400"]


@pytest.mark.parametrize("files", [1, 3])
def test_too_many_lines_of_parquet_are_refused_unread(tmp_path, monkeypatch, files):
    monkeypatch.setattr("alsobought.reading.limits.MAX_LINES", 5 * files)
    monkeypatch.setattr("alsobought.reading.lines._read_batch", None)
    for i in range(files):
        SHOP.with_columns(pl.col("order_id") + 10 * i).write_parquet(tmp_path / f"{i}.parquet")
    with pytest.raises(ab.LimitError, match=f"more than {5 * files} lines"):
        ab.read_orders(tmp_path)


def test_extreme_fractions_are_refused_at_once():
    for text in ("1e-999999999", "1e-999999999%", "1e999999999", "1e999999999%", "nan", "1/0"):
        with pytest.raises(ab.OptionError, match="give a fraction"):
            fraction("min_support", text)
    assert [fraction("x", text) for text in ("0,28", "28 %", "7/25", "2.8e-1")] == [0.28] * 4


@pytest.mark.parametrize(
    "job",
    [
        *(ab.association_rules, ab.frequent_itemsets, ab.similar_customers),
        *(ab.collaborative_filtering, ab.recommend, ab.evaluate),
    ],
)
def test_none_is_the_default_and_a_huge_number_is_no_crash(job):
    expected = job(SHOP)
    for name, option in list(inspect.signature(job).parameters.items())[1:-1]:
        assert name == "max_size" or job(SHOP, **{name: None}).equals(expected)
        for huge in (2**62, 10**400) * ("int" in str(option) or "float" in str(option)):
            try:
                assert job(SHOP, **{name: huge}).columns == expected.columns
            except (ab.OptionError, ab.InputError) as error:
                assert name in str(error)
