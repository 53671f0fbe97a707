"""The explorer and the report, in Chromium."""

import re
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

import alsobought as ab
from benchmarks.service import chromium, served

KEY = "0123456789abcdef"
IMAGE, SCRIPT, FORMULA = "<img src=x>", "</script><!--{b}$x", '=1+1,"a"'
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open an address. A console error, or a request to anywhere else, fails the test."""
    page, faults, homes = browser.new_page(viewport={"width": 1400, "height": 1000}), [], []
    page.on("console", lambda note: note.type in ("error", "warning") and faults.append(note.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request", lambda r: r.url.startswith((*homes, "data:", "blob:")) or faults.append(r.url)
    )

    def go(home, place=""):
        homes.append(home)
        page.goto(home + place)
        return page

    go.faults = faults
    yield go
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def lines():
    names = {"Grapes": IMAGE, "Brie": SCRIPT, "Crackers": FORMULA}
    return ab.sample_shop(customers=200).with_columns(
        pl.col("product_name").replace(names), customer_id=pl.format("member-{}", "customer_id")
    )


@pytest.fixture(scope="module")
def model(lines):
    return ab.fit(lines, method="ease")


@pytest.fixture(scope="module")
def shop(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "shop.model"
    model.save(path)
    with served("serve", path) as service:
        yield service.url


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A shop with no customers, aisles or dates, behind a key."""
    path = tmp_path_factory.mktemp("explorer") / "baskets.csv"
    path.write_text("order,product\n1,tea\n1,jam\n2,tea\n2,jam\n3,egg\n")
    with served("serve", path, ALSOBOUGHT_API_KEY=KEY) as service:
        yield service.url


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def shows(page, rules):
    """The count and the table's first page are those of the library's rules."""
    expect(page.locator(".count")).to_have_text(re.compile(rf"^{rules.height:,} "))
    for side, column in (("left", "antecedent_names"), ("right", "consequent_names")):
        expect(page.locator(f"td.by-{side}")).to_have_text(
            rules[column].list.first()[:12].to_list()
        )


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download CSV").click()
    return pl.read_csv(started.value.path())


def hover_until_tip(page, chart, text=""):
    """Sweep the pointer over a chart until a tooltip has this text, and return the tooltip's."""
    expect(chart.locator("canvas").first).to_be_visible()
    chart.evaluate("chart => chart.scrollIntoView({block: 'end'})")
    spot = chart.evaluate(
        """(chart, text) => {
          const canvas = chart.querySelector("canvas"), box = canvas.getBoundingClientRect();
          for (let y = box.top + 3; y < box.bottom; y += 6)
            for (let x = box.left + 3; x < box.right; x += 6) {
              const place = {clientX: x, clientY: y, bubbles: true};
              canvas.dispatchEvent(new MouseEvent("mousemove", place));
              if (chart.querySelector(".tip")?.textContent.includes(text)) return [x, y];
            }
        }""",
        text,
    )
    assert spot, f"no tooltip has {text!r}"
    page.mouse.move(*spot)
    return spot, chart.locator(".tip strong").text_content()


def test_overview(visit, shop, model):
    page, orders = visit(shop), model.orders
    totals = [f"{len(orders):,}", str(orders.width), "200", f"{orders.baskets.sizes.mean():.1f}"]
    expect(page.locator(".figure")).to_have_text(totals)
    expect(page.locator(".chart:has(canvas)")).to_have_count(3)
    card(page, "Top sellers").get_by_role("link").first.click()
    rules = ab.association_rules(orders)
    has_bananas = pl.concat_list("antecedent_names", "consequent_names").list.contains("Bananas")
    shows(page, rules.filter(has_bananas))
    page.get_by_role("button", name="Remove the filter: With Bananas").click()
    shows(page, rules)


def test_filters_agree_with_the_library_and_survive_a_reload(visit, shop, model):
    page = visit(shop, "/#rules")
    shows(page, ab.association_rules(model.orders))
    drawn = """[...document.querySelectorAll(".chart")].map(
      chart => [...chart.querySelectorAll("canvas")].map(canvas => canvas.toDataURL()))"""
    expect(page.locator(".chart:has(canvas)")).to_have_count(3)
    before = page.evaluate(drawn)
    page.get_by_label("Least support, typed").fill("0.7")
    page.get_by_role("slider", name="Confidence").fill("28")
    page.get_by_role("slider", name="Lift").focus()
    for _ in range(7):
        page.keyboard.press("ArrowRight")
    page.get_by_role("switch").check()
    options = {"min_support": "0.7%", "min_confidence": 0.28, "min_lift": 2, "across": "aisle"}
    rules = ab.association_rules(model.orders, **options)
    shows(page, rules)
    assert all(old != new for old, new in zip(before, page.evaluate(drawn), strict=True))

    saved = download(page)
    assert saved[:, 4:11].equals(rules.select(saved.columns[4:11]))
    for name in ("adjusted_lift", "strength"):
        assert saved[name].to_list() == pytest.approx(rules[name].to_list(), rel=1e-3)
    expect(page.locator("td.by-customers")).to_have_text(list(map(str, rules["customers"][:12])))
    expect(card(page, "The chosen rule")).to_contain_text(f"from {rules['customers'][0]} customers")
    assert saved["antecedent"].to_list() == rules["antecedents"].list.first().to_list()
    assert f"'{FORMULA}" in saved["antecedent_name"]

    page.get_by_role("button", name="Confidence").first.click()
    page.get_by_role("button", name="Next").click()
    by_confidence = rules.sort("confidence", descending=True, maintain_order=True)
    expect(page).to_have_url(re.compile("page=2"))
    page.reload()
    expect(page.get_by_role("switch")).to_be_checked()
    expect(page.locator("td.by-count")).to_have_text(list(map(str, by_confidence["count"][12:24])))


def test_a_rule_is_chosen_by_keyboard_and_explained(visit, shop, model):
    page = visit(shop, "/#rules")
    page.get_by_role("searchbox").fill("TONIC")
    page.locator("td button").first.focus()
    page.keyboard.press("ArrowDown")
    rule = ab.association_rules(model.orders, antecedent="Gin").row(0, named=True)
    expect(page.locator(".sentence")).to_have_text(
        f"Of the {rule['antecedent_count']} orders with Gin, {rule['count']} also have "
        f"Tonic Water. That is {rule['confidence']:.0%}, or {rule['lift']:.0f} times as often as "
        "usual."
    )
    page.get_by_role("button", name="the other way round").press("Enter")
    expect(page.locator(".sentence")).to_contain_text("orders with Tonic Water")
    page.get_by_role("searchbox").fill("moon rock")
    expect(page.get_by_text("No rule passes")).to_be_visible()
    page.get_by_role("button", name="Clear filters").click()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_charts_answer_the_pointer_and_names_stay_text(visit, shop, lines):
    page = visit(shop, "/#rules?q=%3Cimg&lift=8")
    expect(page.locator(".sentence")).to_contain_text(IMAGE)
    expect(page.locator("tbody")).to_contain_text(SCRIPT)
    spot, title = hover_until_tip(page, card(page, "Common or strong").get_by_role("img"), IMAGE)
    page.mouse.click(*spot)
    expect(page).to_have_url(re.compile("rule="))
    expect(page.locator(".sentence bdi")).to_contain_text(title.split(" → "))

    network = card(page, "Product network").get_by_role("img")
    page.mouse.click(*hover_until_tip(page, network, f"{SCRIPT}Dairy and eggs")[0])
    expect(page.locator(".chip")).to_have_text(f"With {SCRIPT}")
    assert page.locator("main img").count() == 0
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("<img")

    page.get_by_role("button", name="Clear filters").click()
    heat = card(page, "Between departments").get_by_role("img")
    page.mouse.click(*hover_until_tip(page, heat, "Produce → Pantry")[0])
    produce, pantry = (
        lines.filter(department=name)["product_id"].unique() for name in ("produce", "pantry")
    )
    shows(page, ab.association_rules(lines, antecedent=produce, consequent=pantry))


def test_customer(visit, shop, model):
    page = visit(shop, "/#customer")
    expect(page.get_by_text("as an example")).to_be_visible()
    page.get_by_role("combobox").fill("member-1007")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Customer member-1007")
    near = ab.similar_customers(model.orders, customers="member-1007")
    for column, name in enumerate(("neighbour", "shared", "union"), 1):
        expect(page.locator(f"td:nth-child({column})")).to_have_text(list(map(str, near[name])))
    offers = ab.collaborative_filtering(model.orders, customers="member-1007")
    expect(page.locator(".offers bdi")).to_have_text(offers["name"].to_list())

    graph = card(page, "From neighbours to products").get_by_role("img")
    page.mouse.click(*hover_until_tip(page, graph, near["neighbour"][0])[0])
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Customer {near['neighbour'][0]}")
    visit(shop, "/#customer?id=<b>nobody")
    expect(page.get_by_text("No order has the customer <b>nobody")).to_be_visible()


def test_checkout_by_keyboard(visit, shop, model):
    page = visit(shop, "/#checkout")

    def offered(title, **question):
        rows = model.answer(n=8, **question).rows
        expect(card(page, title).locator("bdi")).to_have_text([row["name"] for row in rows])
        reasons = [re.compile(re.escape(row["reason"]), re.I) for row in rows]
        expect(card(page, title).locator("li .hint")).to_have_text(reasons)
        return rows

    offered("New for you")
    expect(card(page, "Did you forget?")).to_contain_text("A guest has no history")
    page.get_by_label("Add a product").fill("tomatoes")
    expect(page.get_by_role("option")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    cart = ["Chopped Tomatoes"]
    cart.append(offered("New for you", cart=cart)[0]["name"])
    page.get_by_role("button", name=f"Add {cart[1]}").press("Enter")
    page.get_by_label("Choose a customer").fill("member-1003")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("customer=member-1003"))
    page.reload()
    expect(page.locator(".cart bdi")).to_have_text(cart)
    offered("New for you", customer="member-1003", cart=cart)
    offered("Did you forget?", customer="member-1003", cart=cart, kind="again")
    page.get_by_role("button", name=f"Remove {cart[0]}").press("Enter")
    offered("New for you", customer="member-1003", cart=cart[1:])


def test_every_view_fits_a_phone(visit, shop):
    page = visit(shop)
    page.set_viewport_size(PHONE)
    for tab, last in [
        ("Rules", "Between departments"),
        ("Customer", "Who shops like them"),
        ("Check-out", "Did you forget?"),
        ("Overview", "When people shop"),
    ]:
        page.get_by_role("link", name=tab, exact=True).click()
        expect(card(page, last)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_loading_and_failure_are_shown(visit, shop):
    page, held = visit(shop), []
    page.route("**/explorer/rules", lambda route: held.append(route), times=1)
    with page.expect_request("**/explorer/rules"):
        page.get_by_role("link", name="Rules").click()
    expect(page.get_by_role("status")).to_contain_text("Finding the rules")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".sentence")).to_be_visible()
    assert "ERR_FAILED" in visit.faults.pop()


def test_a_key_and_views_that_the_data_cannot_fill(visit, bare):
    page = visit(bare)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the right one")
    assert "401" in visit.faults.pop()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    for tab, text in [
        ("Overview", "No dates or times"),
        ("Rules", "no aisles or departments"),
        ("Customer", "The data has no customers"),
        ("Check-out", "everyone is a guest"),
    ]:
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.get_by_text(text)).to_be_visible()
    assert KEY not in page.url


def test_the_api_docs_need_no_network(visit, shop):
    expect(visit(shop, "/docs").get_by_text("/v1/recommendations").first).to_be_visible()


def test_report(visit, cli, lines, tmp_path):
    guest = pl.DataFrame({"order_id": [1], "customer_id": ["member-0"]})  # a line to set aside
    pl.concat([lines, guest], how="diagonal_relaxed").write_csv(tmp_path / "orders.csv")
    [command] = re.findall(r"^alsobought (report .*)$", Path("docs/explorer.md").read_text(), re.M)
    cli(*command.split(), "--title", SCRIPT, cwd=tmp_path)
    text = (tmp_path / "report.html").read_text()
    assert "member-" not in text and "Apache License" in text
    page = visit((tmp_path / "report.html").as_uri())
    expect(page).to_have_title(f"Overview · {SCRIPT}")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Overview", "Rules"])
    expect(page.get_by_text("Set aside when reading: 1 line")).to_be_visible()
    page.get_by_role("link", name="Rules").click()
    rules = ab.association_rules(lines)
    shows(page, rules)
    assert download(page).height == rules.height


@pytest.mark.parametrize("name", ["instacart_1689", "online_retail.csv.gz"])
def test_a_report_of_real_orders_is_complete_at_its_threshold(visit, data, tmp_path, name):
    orders = ab.read_orders(data / name)
    ab.web.report(orders, tmp_path / "real.html")
    assert str(data) not in (tmp_path / "real.html").read_text()
    page = visit((tmp_path / "real.html").as_uri(), "#rules")
    least = int(re.search(r"\d+", page.get_by_text("How common:").inner_text())[0])
    rules = ab.association_rules(orders, min_count=least)
    shows(page, rules)
    assert rules.height <= 100_000


@pytest.mark.parametrize(
    ("baskets", "options", "text"),
    [
        ([["tea"], ["jam"]], {}, "There are no rules"),
        (ab.sample_shop(customers=1), {"since": "2030-01-01"}, "There are no orders"),
    ],
)
def test_an_empty_report_says_why(visit, tmp_path, baskets, options, text):
    ab.web.report(baskets, tmp_path / "empty.html", **options)
    expect(visit((tmp_path / "empty.html").as_uri(), "#rules").get_by_text(text)).to_be_visible()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("report.pdf", {}, "End its name with .html"),
        ("nowhere/report.html", {}, "no folder"),
        ("report.html", {"min_count": 1, "max_results": 100}, "past the limit"),
    ],
)
def test_a_refused_report_writes_nothing(model, tmp_path, name, options, cause):
    with pytest.raises(ab.AlsoboughtError, match=cause):
        ab.web.report(model, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
