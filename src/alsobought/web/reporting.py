"""The explorer's overview and rules, in one file to send."""

import os
from pathlib import Path
from typing import Any, Unpack

from alsobought.errors import OutputError, counted
from alsobought.reading import ReadOptions, read_orders
from alsobought.recommender import Model, load
from alsobought.recommender.requests import model_file
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log
from alsobought.web.page import report_page
from alsobought.web.views.catalogue import Catalogue
from alsobought.web.views.overview import overview
from alsobought.web.views.rules import MAX_RULES, RuleOptions, rules
from alsobought.writing.atomic import check_destination, replacing


@public
def report(
    data: Any,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    exclude: Any = None,
    min_support: float | str | None = None,
    min_count: int | None = None,
    max_results: int = MAX_RULES,
    **options: Unpack[ReadOptions],
) -> None:
    """Write the shop's overview and rules as one HTML file, which holds no customer ids.

    `data` is a model, its file, or what `read_orders` takes, with any further options. The
    thresholds are those of `association_rules`, and set how far down the page's sliders reach.
    Products in `exclude`, and those that a model never offers, are in no rule or list.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report([["tea", "milk"], ["tea"]], Path(folder, "shop.html"), title="Corner shop")
    ...     "<title>Corner shop</title>" in Path(folder, "shop.html").read_text()
    True
    """
    path, wanted = Path(path).expanduser(), RuleOptions(min_support, min_count, max_results)
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"A report is a web page, and {path} is not. End its name with .html.")
    check_destination(path)
    saved = model_file(data)
    data = load(saved) if saved else data
    orders = read_orders(data.orders if isinstance(data, Model) else data, **options)
    check_destination(path, [saved] if saved else orders.summary.files)
    excluded = orders.products["product"].gather(orders.find_products(exclude, "exclude")).to_list()
    if isinstance(data, Model):  # a selection may have left some of them out already
        excluded += [each for each in data.excluded if orders.product_index.find(each)]
    catalogue = Catalogue(orders, excluded)
    found = rules(catalogue, wanted)
    page = report_page(overview(catalogue, title), found).encode(errors="replace")
    with replacing(path) as file:
        file.write(page)
    log.info(
        "Wrote %s to %s (%.1f MB).", counted(len(found["count"]), "rule"), path, len(page) / 1e6
    )
