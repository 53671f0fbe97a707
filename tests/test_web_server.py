"""The command `serve`, as a real process."""

import gc
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import pytest

import alsobought as ab
from alsobought.web.service.reloading import Stock, copied
from alsobought.web.settings import Settings
from alsobought.web.views.rules import RuleOptions
from benchmarks.service import Service, served

ASK = "/v1/recommendations"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in ("jam", "honey", "lemon"):
        lines = {"order": [1, 1], "customer": ["ann@shop.test"] * 2, "product": ["tea", name]}
        ab.fit(lines).save(folder / name)
    return folder


@pytest.fixture(scope="module")
def demo():
    with served("demo", "--serve") as service:
        yield service


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_life_in_service(models, tmp_path, workers):
    """Models come and go under a stream of requests, and SIGTERM comes in the middle of one."""
    path, scratch, seen, stop = tmp_path / "shop.model", tmp_path / "tmp", [], Event()
    shutil.copy(models / "jam", path)
    scratch.mkdir()
    arguments = ("serve", path, "--workers", workers, "--access-log")
    with served(*arguments, TMPDIR=str(scratch)) as service, ThreadPoolExecutor() as pool:
        client = httpx.Client(base_url=service.url, headers={"Connection": "close"}, timeout=60)
        question = {"customer": "bo@shop.test", "cart": ["tea"], "n": 1}

        def keep_asking():
            while not stop.wait(0.01):
                answer = client.post(ASK, json=question).raise_for_status().json()
                seen.append(answer["recommendations"][0]["name"])

        def serves(name):
            start = len(seen)
            until(lambda: asking.done() or seen[start:][-30:] == [name] * 30)

        asking = pool.submit(keep_asking)
        try:
            serves("jam")
            path.write_bytes((models / "honey").read_bytes()[:-100])  # in place, and cut short
            service.said(r"old model stays in service.*shop\.model")
            serves("jam")
            ab.load(models / "honey").save(path)
            serves("honey")
            path.unlink()
            serves("honey")
            shutil.copy(models / "lemon", path)
            serves("lemon")
        finally:
            stop.set()
        asking.result()

        def share_one_copy():
            maps = [(each / "maps").read_text() for each in service.workers()]
            inodes = [re.findall(r" r--s .* (\d+) +\S+\.model\n", each) for each in maps]
            return len(inodes) == 2 and inodes[0] == inodes[1] != []

        until(lambda: workers == 1 or share_one_copy())
        counted = f'alsobought_requests_total{{route="{ASK}",status="200"}} {len(seen)}.0'
        until(lambda: counted in client.get("/metrics").text)

        body = json.dumps(question).encode()
        head = f"POST {ASK} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        head += f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
        with socket.create_connection(("127.0.0.1", client.base_url.port), 60) as connection:
            connection.sendall(head.encode())
            assert b"100 Continue" in connection.recv(100)
            service.process.send_signal(signal.SIGTERM)
            service.said("Waiting for connections to close")
            connection.sendall(body)
            reply = connection.makefile("rb").read()
        assert b"200 OK" in reply and b"lemon" in reply
        assert service.process.wait(60) == 0
        log = service.log.read_text()
    assert ASK in log and "shop.test" not in log and "Traceback" not in log
    assert not list(scratch.glob("alsobought*"))


def test_data_is_fitted_on_the_spot(file):
    path = file("order,customer,product\n1,7,tea\n1,7,jam\n2,8,tea\n")
    with served("serve", path, "--method", "neighbours", "--title", "Corner shop") as service:
        assert service.url.startswith("http://127.0.0.1:")
        [offer] = httpx.post(service.url + ASK, json={"customer": 8}).json()["recommendations"]
        assert (offer["name"], offer["source"]) == ("jam", "neighbours")
        assert httpx.get(f"{service.url}/explorer/overview").json()["title"] == "Corner shop"
        refusal = httpx.post(service.url + ASK, json={"max_per_aisle": 1}).json()["detail"]
        assert refusal.startswith("max_per_aisle needs")


def test_schemathesis_finds_no_fault(demo, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{demo.url}/openapi.json"]
    command += ["--checks", checks, "--max-examples", "20", "--seed", "1"]
    command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in demo.log.read_text()


def test_the_manuals_requests_work(demo):
    page = Path("docs/service.md").read_text()
    examples = re.findall(r"^curl '?localhost:8000([^\s']+)'?(?: --json '(.*)')?$", page, re.M)
    assert len(examples) == 3
    for path, body in examples:
        method, body = ("POST", json.loads(body)) if body else ("GET", None)
        answer = httpx.request(method, demo.url + path, json=body).raise_for_status().json()
        [first, *_], *_ = answer.values()
        assert all(f'"{name}"' in page or f"`{name}`" in page for name in [*answer, *first])


def test_a_port_in_use_is_refused(cli, demo, models):
    done = cli("serve", models / "jam", "--port", demo.url.rpartition(":")[2], status=2)
    assert "already in use" in done.stderr and "--port" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs an API key"),
        ({"host": ""}, "needs an API key"),
        ({"api_key": "secret"}, "16 or more"),
        ({"cors": "*"}, "any web page"),
        ({"cors": "shop.test"}, "give a scheme"),
        ({"allow_host": "http://shop.test"}, "no scheme or port"),
        ({"workers": 0}, "1 or more"),
        ({"port": 70_000}, "65535"),
        ({"min_support": 5}, "give a fraction"),
        ({"since": "2026-01-01"}, "does not apply to a model"),
        ({"min_count": 1, "max_results": 1}, "past the limit"),
    ],
)
def test_a_careless_start_is_refused(models, options, cause):
    def started(_):
        pytest.fail("it started")

    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(ab.AlsoboughtError, match=cause):
        ab.web.serve(models / "jam", on_ready=started, **{"port": 0} | options)
    assert signal.getsignal(signal.SIGTERM) is before


def test_a_damaged_model_does_not_start(cli, models, file):
    path = file((models / "jam").read_bytes()[:-9], "shop.model")
    assert str(path) in cli("serve", path, "--port", 0, status=2).stderr


def test_only_the_report_works_without_the_extra(models, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys("
        "['fastapi', 'starlette', 'pydantic', 'uvicorn', 'prometheus_client']));"
        "import alsobought as ab; ab.web.report(*sys.argv[1:]); ab.web.serve(sys.argv[1], port=0)"
    )
    command = [sys.executable, "-c", script, models / "jam", tmp_path / "shop.html"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert 'pip install ".[web]"' in done.stderr and "jam" in (tmp_path / "shop.html").read_text()


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


def test_workers_do_not_outlive_a_killed_parent(models, tmp_path):
    with served("serve", models / "jam", "--workers", 2, TMPDIR=str(tmp_path)) as service:
        workers = service.workers()
        assert len(workers) == 2 and list(tmp_path.glob("alsobought*/*.model"))
        service.process.kill()
        until(lambda: not is_listening(service.url))
        until(lambda: not list(tmp_path.glob("alsobought*")))


def test_a_dead_services_copy_is_removed_and_a_live_ones_is_not(models, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (dead := tmp_path / "alsobought-workers-dead").mkdir()
    shutil.copy(models / "jam", dead / "1.model")
    with copied(models / "jam") as first, copied(models / "jam") as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert not list(tmp_path.iterdir())


def test_reloading_never_moves_a_mapped_file(models, tmp_path, monkeypatch, caplog):
    """Windows refuses to rename, replace or remove one, and here so do Python's own calls."""

    def as_on_windows(call):
        def refusing(*paths, **options):
            if any(f" {each}\n" in Path("/proc/self/maps").read_text() for each in paths):
                gc.collect()
                raise PermissionError(13, "The file is in use")
            return call(*paths, **options)

        return refusing

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    path = Path(shutil.copy(models / "jam", tmp_path / "shop.model"))
    with copied(path) as folder:
        stock = Stock(folder, Settings(None, (), (), None, RuleOptions()), shared=True)
        with stock.following():
            for name in ("honey", "lemon"):
                shutil.copy(models / name, path)
                until(lambda name=name: name in stock.shop.model.orders.products["name"])
            until(lambda: len(list(folder.glob("*.model"))) == 1)
    assert "old model stays" not in caplog.text


@pytest.mark.parametrize("preload", [False, True])
def test_under_gunicorn(models, tmp_path, preload):
    code = f"import polars, alsobought.web\napp = alsobought.web.create_app('{models}/jam')"
    (tmp_path / "shop.py").write_text(code)
    command = [sys.executable, "-m", "gunicorn", "shop:app", "--bind", "127.0.0.1:0"]
    command += ["-k", "uvicorn.workers.UvicornWorker", "--no-control-socket"]
    with (tmp_path / "log").open("w") as log:
        options = {"cwd": tmp_path, "stdout": log, "stderr": log}
        with subprocess.Popen(command + ["--preload"] * preload, **options) as process:
            service = Service(process, tmp_path / "log")
            try:
                if preload:
                    assert process.wait(60) and "without --preload" in service.log.read_text()
                else:
                    url = service.said(r"Listening at: (\S+)")[1]
                    assert httpx.get(f"{url}/v1/products?q=jam", timeout=60).json()["products"]
            finally:
                process.terminate()
