"""Threads, forks, first runs and read-only installs."""

import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import alsobought as ab

JOBS = (
    ab.association_rules,
    ab.frequent_itemsets,
    ab.similar_customers,
    ab.collaborative_filtering,
)


def all_jobs(data):
    return [job(data).rows() for job in JOBS]


def test_several_threads():
    orders = ab.read_orders(ab.sample_shop(customers=200))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(all_jobs, [orders] * 6))
    assert results == [all_jobs(orders)] * 6


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child(tmp_path):
    shop = ab.sample_shop(customers=100)
    shop.write_csv(tmp_path / "shop.csv")
    inputs = [tmp_path / "shop.csv", shop, ab.read_orders(shop)]
    expected = all_jobs(inputs[0])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(all_jobs, inputs).get(120) == [expected] * 3
        with pytest.raises(ab.InputError):
            pool.apply_async(all_jobs, ["nowhere.csv"]).get(120)


def test_the_library_prints_nothing(capfd):
    assert ab.collaborative_filtering(
        ab.sample_shop(customers=5), customers="nobody", cart="nothing"
    ).height
    assert capfd.readouterr() == ("", "")


def test_the_first_run_says_once_that_it_is_compiling(cli, file, tmp_path):
    path, env = file("order,item\n1,a\n"), os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert [cli("inspect", path, env=env).stderr.count("Compiling") for _ in range(2)] == [1, 0]


def test_nowhere_to_write_a_cache(cli, file, tmp_path):
    install = shutil.copytree(
        Path(ab.__file__).parent,
        tmp_path / "site" / "alsobought",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (install / "kernels" / "__pycache__").touch()  # a file in the way stops even root
    blocked = str(file("", "home"))
    env = os.environ | {
        "PYTHONPATH": str(install.parent),
        "HOME": blocked,
        "XDG_CACHE_HOME": blocked,
        "NUMBA_CACHE_DIR": "",
    }
    done = cli("itemsets", file("a,b\na\n"), env=env)
    assert "Compiling" in done.stderr and len(done.stdout.splitlines()) == 4
