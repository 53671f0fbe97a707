"""The service under load, and the explorer's sliders. It needs Linux, wrk and Chromium.

ALSOBOUGHT_MODEL names a fitted model of the shop, which saves fitting one.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from playwright.sync_api import Browser, sync_playwright

import alsobought as ab
from alsobought import web
from benchmarks.harness import Bench, agree, note, row

QUESTIONS, REQUESTS, SECONDS = 50_000, 100_000, 15
_WRK = """
local requests, at = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
  at = tonumber(args[2])
end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%d, %d, %d, %d, %d]", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99)))
end
"""
# From a slider's move to the end of the first frame that is painted after it.
_SLIDE = """async ([which, position]) => {
  const slider = document.querySelectorAll("[type=range]")[which];
  const start = performance.now();
  slider.value = position;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return [performance.now() - start, document.querySelector(".count").textContent];
}"""


@dataclass
class Service:
    process: subprocess.Popen
    log: Path

    def said(self, pattern: str) -> re.Match:
        """Wait for a line of the log."""
        deadline = time.monotonic() + 240
        while not (found := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The service never said {pattern!r}:\n{self.log.read_text()}")
            time.sleep(0.05)
        return found

    @property
    def url(self) -> str:
        return self.said(r"explorer is at (\S+)/ ")[1]

    def workers(self) -> list[Path]:
        """Return the /proc folders of the processes that answer requests."""
        own = Path(f"/proc/{self.process.pid}")
        children = (own / f"task/{self.process.pid}/children").read_text().split()
        folders = [Path("/proc", pid) for pid in children]
        return [each for each in folders if "spawn_main" in (each / "cmdline").read_text()] or [own]


@contextmanager
def served(*arguments: object, **variables: str) -> Iterator[Service]:
    """Run a command that serves, on a free port."""
    command = [sys.executable, "-m", "alsobought", *map(str, arguments), "--port", "0"]
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables)
        try:
            service = Service(process, Path(log.name))
            httpx.get(f"{service.url}/healthz", timeout=120).raise_for_status()
            yield service
        finally:
            process.terminate()
            process.wait(60)


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start the system's Chromium, or else the one that `playwright install` fetches."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def run(bench: Bench) -> None:
    path = Path(os.environ.get("ALSOBOUGHT_MODEL") or bench.scratch / "served.model")
    if not path.exists():
        ab.fit(bench.lines).save(path)
    load(bench, path)
    sliders(bench, "instacart_1689", 7)
    sliders(bench, "online_retail.csv.gz", 51)


def questions(orders: ab.Orders) -> list[dict]:
    """Ask as tills would: part of a real order, for its customer or, one time in ten, a guest."""
    rng, ids, customers = np.random.default_rng(0), orders.products["product"], orders.customers
    asked = []
    for order in rng.integers(len(orders), size=QUESTIONS).tolist():
        basket = orders.baskets[order]
        cart = rng.permutation(basket)[: rng.integers(len(basket) + 1)].tolist()
        who = customers[int(orders.customer_of[order])] if rng.random() < 0.9 else None
        kind = ("new", "again", "any")[rng.integers(3)]
        asked.append({"customer": who, "cart": [ids[code] for code in cart], "kind": kind})
    return asked


def load(bench: Bench, path: Path) -> None:
    model = ab.load(path, mapped=True)
    asked, bodies, script = questions(model.orders), bench.scratch / "asked", bench.scratch / "lua"
    bodies.write_text("\n".join(map(json.dumps, asked)))
    script.write_text(_WRK)
    sent = 0

    def wrk(service: Service, connections: int, seconds: int) -> tuple[float, float, float]:
        """Return requests a second, and the median and the 99th percentile in milliseconds."""
        nonlocal sent
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-s", script]
        command += [f"{service.url}/v1/recommendations", "--", bodies, str(sent % QUESTIONS)]
        count, took, failed, *times = json.loads(subprocess.check_output(command).splitlines()[-1])
        agree("every request is answered with 200", not failed)
        sent += count
        return 1e6 * count / took, times[0] / 1e3, times[1] / 1e3

    def megabytes(service: Service, field: str) -> float:
        texts = [(each / "smaps_rollup").read_text() for each in service.workers()]
        return sum(int(re.search(rf"\n{field}: +(\d+)", text)[1]) for text in texts) / 1e3

    note(f"{model!r}, {path.stat().st_size / 1e6:.0f} MB")
    with served("serve", path) as service:
        for each in asked[-100:]:
            answer = httpx.post(f"{service.url}/v1/recommendations", json=each, verify=False).json()
            agree("the service", answer["recommendations"] == model.answer(**each).rows)
        _, median, slow = wrk(service, 1, SECONDS)
        row("A request on one connection", f"median {median:.2f} ms, p99 {slow:.2f} ms")
        row("Requests a second, 1 worker, 16 connections", f"{wrk(service, 16, SECONDS)[0]:,.0f}")
    with served("serve", path, "--workers", 2) as service:
        for _ in range(3):  # until the second worker is up too
            wrk(service, 16, 2)
        before, start, rates = megabytes(service, "Anonymous"), sent, []
        while sent - start < REQUESTS:
            rates.append(wrk(service, 16, 10)[0])
        row("Requests a second, 2 workers, 16 connections", f"{np.mean(rates):,.0f}")
        row(
            f"The 2 workers' own memory, before and after {sent - start:,} requests",
            f"{before:.1f} MB, {megabytes(service, 'Anonymous'):.1f} MB",
        )


def sliders(bench: Bench, name: str, min_count: int) -> None:
    """Move each slider where most rules pass. The counts give just over 100,000 rules."""
    if not (data := bench.public(name)):
        return
    page_file = bench.scratch / "report.html"
    web.report(data, page_file, min_count=min_count, max_results=200_000)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1600})  # every chart in view
        page.goto(f"{page_file.as_uri()}#rules")
        page.wait_for_selector("canvas")
        rules, times = page.inner_text(".count"), []
        for which in range(3):
            for position in (*range(1, 11), *range(9, -1, -1)):
                page.wait_for_timeout(100)
                took, count = page.evaluate(_SLIDE, [which, position])
                agree("the count at a slider's start", position > 0 or count == rules)
                times.append(took)
    row(
        f"A slider's move, at {rules} of {name}",
        f"median {np.median(times):.0f} ms, most {max(times):.0f} ms",
    )
