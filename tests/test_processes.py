"""Threads, forks, first runs and read-only installs."""

import multiprocessing
import os
import shutil
import subprocess
import sys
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


def run_script(code, env=None):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, env=env
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("used", [False, True])
def test_a_worker_that_is_the_first_to_import_us(used):
    done = run_script(f"""
import multiprocessing, polars
def work():
    import alsobought as ab
    return ab.association_rules(ab.sample_shop(customers=50)).height > 0, ab.fork.polars_is_stuck()
if {used}:
    polars.read_csv(b"a\\n1").group_by("a").len()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.apply_async(work).get(100))
""")
    assert done.stdout.split() == ["True", str(used)]


def test_a_forked_child_takes_generators_and_passes_on_warnings():
    done = run_script("""
import logging, os, threading, alsobought as ab
model = ab.fit([["tea", "jam"]] * 3 + [[f"gift {i}"] for i in range(60_000)])
logging.basicConfig(format="%(levelname)s %(message)s")
if not os.fork():
    baskets = (basket for basket in {1: ["tea", "jam"], 2: ["egg"]}.values())
    print(ab.recommend(baskets, cart=iter(["tea", "gin"]), exclude={"egg": 1}.keys())["name"][0])
    print(model.recommend("nobody", ["te*"])["name"][0], model.bought_together("tea")[0]["name"])
    print(model.excluding("jam").recommend()["name"][0], model.orders.spread().height)
    try:
        ab.read_orders(threading.Lock())
    except ab.AlsoboughtError as error:
        print(error)
else:
    assert os.wait()[1] == 0
""")
    *answers, refusal = done.stdout.splitlines()
    assert answers == ["jam", "jam jam", "tea 1"] and '"spawn"' in refusal
    assert done.stderr.count("'gin'") == 1 and "INFO" not in done.stderr


def test_a_forked_app_says_so_at_once():
    done = run_script("""
import os, alsobought.web
from fastapi.testclient import TestClient
client = TestClient(alsobought.web.create_app([["tea"]]), base_url="http://localhost")
if not os.fork():
    for path in ("/healthz", "/v1/products"):
        print((answer := client.get(path)).status_code, answer.json()["detail"])
else:
    os.wait()
""")
    assert [line[:3] for line in done.stdout.splitlines() if "--preload" in line] == ["503"] * 2


def test_the_library_prints_nothing(capfd):
    assert ab.collaborative_filtering(
        ab.sample_shop(customers=5), customers="nobody", cart="nothing"
    ).height
    assert capfd.readouterr() == ("", "")


def test_the_first_run_says_once_that_it_is_compiling(cli, file, tmp_path):
    path, env = file("order,item\n1,a\n"), os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert [cli("inspect", path, env=env).stderr.count("Compiling") for _ in range(2)] == [1, 0]


def test_a_damaged_cache_is_compiled_again(tmp_path):
    script = "from alsobought.kernels.jit import on_first_compile as on; on(lambda: print('new'));"
    script += "from alsobought.orders.rows import codes, count; print(count(codes([1, 1]), 2))"

    def run(limit=""):
        command = f'{limit} NUMBA_CACHE_DIR={tmp_path} {sys.executable} -B -c "{script}"'
        return subprocess.check_output(command, shell=True, text=True).splitlines()

    assert run("ulimit -f 1;") == run() == ["new", "[0 2]"]  # the first finds the disk full
    for pattern, damage in (
        ("*.nbi", lambda whole: b""),
        ("*.nbc", lambda whole: whole[:100]),
        ("*.nbc", lambda whole: whole[:1000] + bytes(500) + whole[1500:]),
    ):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(damage(path.read_bytes()))
        assert (run(), run()) == (["new", "[0 2]"], ["[0 2]"])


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


def test_bounds_checks_catch_an_overrun_even_if_the_unchecked_kernel_is_cached():
    assert ab.association_rules([["tea", "jam"]]).height
    script = """
import numpy as np, pytest
from alsobought.kernels import grouping, survey
with pytest.raises(IndexError):
    grouping.count_keys(np.array([1], np.int32), np.zeros(2, np.int32))
with pytest.raises(IndexError):  # a vector load, with no spare bytes after the text
    survey.survey(np.zeros(64, np.uint8), 10, 44, False, np.zeros(1, bool))
"""
    run_script(script, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"})
