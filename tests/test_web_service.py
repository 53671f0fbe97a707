"""The app, called in this process."""

import json
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import alsobought as ab
from alsobought import web

KEY = "0123456789abcdef"
ASK = "/v1/recommendations"


@pytest.fixture(scope="module")
def model():
    return ab.fit(ab.sample_shop(customers=150))


def client_for(source, **options):
    return TestClient(web.create_app(source, **options), base_url="http://localhost:8000")


@pytest.fixture(scope="module")
def client(model):
    with client_for(model) as client:
        yield client


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"customer": 1001},
        {"customer": "1002", "cart": [101, "Spaghetti"], "n": 3, "kind": "again"},
        {"customer": 1003, "exclude": [101, 102], "kind": "any", "max_per_aisle": 1, "n": 100},
        {"cart": ["gin"], "only": [105, 106, 107]},
        {"customer": "nobody", "cart": None, "only": []},
    ],
)
def test_answers_equal_the_librarys(client, model, question):
    expected = model.recommend(**question).drop("customer", "rank").to_dicts()
    assert client.post(ASK, json=question).json()["recommendations"] == expected


def test_an_answer_says_what_was_not_recognised(client):
    answer = client.post(ASK, json={"customer": 7, "cart": [101, "Moon Rock"]}).json()
    assert (answer["known_customer"], answer["unknown_products"]) == (False, ["Moon Rock"])
    assert client.post(ASK, json={"customer": 1001.0}).json()["known_customer"]
    assert client.post(ASK).json() == client.post(ASK, json={}).json()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"customer": ', 400, "not valid JSON"),
        ("[1]", 422, "JSON object"),
        ('{"custmer": 1}', 422, "no field called 'custmer'"),
        ('{"customer": true}', 422, "customer: Input should be an id"),
        ('{"customer": NaN}', 422, "customer: Input should be an id"),
        ('{"customer": "\\ud800"}', 422, "valid Unicode"),
        ('{"cart": 101}', 422, "cart: Input should be a valid list"),
        ('{"cart": [101, [1]]}', 422, "cart[1]"),
        ('{"n": "5"}', 422, "n: Input should be a valid integer"),
        ('{"n": 0}', 422, "greater than or equal to 1"),
        ('{"n": 101}', 422, "less than or equal to 100"),
        ('{"kind": "old"}', 422, "'new', 'again' or 'any'"),
        (json.dumps({"cart": [1] * 501}), 422, "at most 500"),
        (json.dumps({"exclude": [1] * 10_001}), 422, "at most 10000"),
        (json.dumps({"cart": ["x" * 301]}), 422, "at most 300"),
        (" " * 300_000, 413, "262,144 bytes"),
        (iter([b" " * 200_000] * 2), 413, "262,144 bytes"),
        ("[" * 100_000, 400, "parsing the body"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_the_cause(client, body, status, cause):
    answer = client.post(ASK, content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert cause in answer.json()["detail"] and len(answer.content) < 300


def test_a_form_is_told_to_be_json(client):
    answer = client.post(ASK, data={"customer": "1001"})
    assert answer.status_code == 415 and "application/json" in answer.json()["detail"]


def test_bought_together(client, model):
    answer = client.get("/v1/products/101/bought-together", params={"n": 3})
    assert answer.json() == {"bought_together": model.bought_together(101, n=3)}
    assert len(answer.json()["bought_together"]) == 3
    missing = client.get("/v1/products/9/bought-together")
    assert missing.status_code == 404 and "'9'" in missing.json()["detail"]


def test_product_search(client):
    def names(q, n=10):
        found = client.get("/v1/products", params={"q": q, "n": n}).json()["products"]
        return [each["name"] for each in found]

    assert names("TOMATOES") == ["Tomatoes", "Chopped Tomatoes"]
    assert names("milk who") == ["Whole Milk"]
    assert names("ol")[-1] not in ("Olives", "Olive Oil") and names("ol")[0].startswith("Ol")
    assert names("102") == ["Apples"] and names("", 1) == ["Bananas"] and names(".*") == []


def test_odd_ids_come_back_as_written():
    long = 10**30 + 1
    numbers = {"order": [1, 1, 2], "customer": [long] * 3, "product_id": [long, 5, long]}
    client = client_for({name: list(map(str, each)) for name, each in numbers.items()})
    answer = client.post(ASK, json={"customer": long, "kind": "again", "n": 1}).json()
    assert answer["known_customer"] and answer["recommendations"][0]["product"] == str(long)
    assert client.get("/explorer/rules").json()["products"][1]["product"] == str(long)
    assert client.post("/explorer/customer", json={}).json()["customer"] == str(long)
    assert client.post("/explorer/checkout", json={"cart": [5]}).json()["new"][0]["orders"] == 2

    client = client_for([["a/b", "Crème"]])
    together = client.get("/v1/products/a%2Fb/bought-together").json()["bought_together"]
    assert together[0]["product"] == "Crème"
    assert client.get("/v1/products?q=creme").json()["products"][0]["name"] == "Crème"
    refused = client.post(ASK, json={"max_per_aisle": 1})
    assert refused.status_code == 422 and "aisle" in refused.json()["detail"]


def test_a_foreign_host_is_refused(client, model):
    def status(client, host):
        return client.get("/v1/products", headers={"Host": host}).status_code

    assert {status(client, host) for host in ("127.0.0.1:8000", "[::1]:80", "LOCALHOST")} == {200}
    assert {status(client, host) for host in ("shop.test", "localhost.shop.test", "")} == {400}
    assert status(client_for(model, allow_host="Shop.test"), "shop.test:443") == 200
    assert status(client_for(model, api_key=KEY), "shop.test") == 401


def test_everything_with_the_shops_data_needs_the_key(model, monkeypatch):
    monkeypatch.setenv("ALSOBOUGHT_API_KEY", KEY)
    client = client_for(model)
    paths = client.get("/openapi.json").json()["paths"]
    del paths["/healthz"]
    assert len(paths) == 10
    for path, operations in paths.items():
        [(method, operation)] = operations.items()
        assert operation["security"] == [{"key": []}]
        for headers, status in [
            ({}, 401),
            ({"Authorization": f"Bearer {KEY}0"}, 401),
            ({"Authorization": f"Bearer {KEY}"}, 200),
            ({"X-API-Key": KEY}, 200),
        ]:
            answer = client.request(method, path.format(product=101), headers=headers, json={})
            assert answer.status_code == status, path
    for path in ("/", "/healthz", "/docs", "/static/app/main.js"):
        answer = client.get(path)
        assert answer.status_code == 200 and "Bananas" not in answer.text


def test_cors_only_when_asked(client, model):
    def allowed(client, origin):
        asking = {"Access-Control-Request-Method": "POST", "Origin": origin}
        asking["Access-Control-Request-Headers"] = "authorization, content-type"
        answer = client.options(ASK, headers=asking)
        return answer.is_success and answer.headers.get("access-control-allow-origin")

    open_to_one = client_for(model, cors="https://shop.test/", api_key=KEY)
    assert allowed(open_to_one, "https://shop.test") == "https://shop.test"
    assert not allowed(open_to_one, "https://other.test") and not allowed(
        client, "https://shop.test"
    )


def test_metrics_count_requests_and_hold_no_ids(model):
    client = client_for(model)
    for question in ({"customer": 1077}, {"customer": "ann@shop.test"}, {"n": 0}):
        client.post(ASK, json=question)
    client.get("/ann@shop.test")
    client.get("/v1/products/Bananas/bought-together")
    text = client.get("/metrics").text
    assert f'alsobought_requests_total{{route="{ASK}",status="200"}} 2.0' in text
    assert f'alsobought_request_seconds_count{{route="{ASK}"}} 3.0' in text
    assert 'alsobought_lists_total{customer="unknown"} 1.0' in text
    assert not re.search('ann@|Bananas|"1077"', text)
    documented = re.findall(r"`(alsobought_\w+)", Path("docs/service.md").read_text())
    assert len(documented) == 4 and all(name in text for name in documented)


def test_the_customer_view_agrees_with_the_library(client, model):
    seen = client.post("/explorer/customer", json={"customer": "1001"}).json()
    lines = ab.sample_shop(customers=150)
    bought = {str(who): set(each["product_name"]) for (who,), each in lines.group_by("customer_id")}
    theirs = lines.filter(customer_id=1001)
    assert {each["name"]: each["times"] for each in seen["history"]} == dict(
        theirs["product_name"].value_counts().rows()
    )
    near = ab.similar_customers(model.orders, customers=1001).select("neighbour", "shared", "union")
    assert [
        (int(n["neighbour"]), n["shared"], n["union"]) for n in seen["neighbours"]
    ] == near.rows()
    offers = ab.collaborative_filtering(model.orders, customers=1001)
    assert [each["name"] for each in seen["recommendations"]] == offers["name"].to_list()
    for offer in seen["recommendations"]:
        buyers = [seen["neighbours"][place]["neighbour"] for place in offer["buyers"]]
        assert len(buyers) == offer["score"] and all(offer["name"] in bought[who] for who in buyers)


@pytest.mark.parametrize(
    ("columns", "days", "hours", "counts"),
    [
        (
            {"date": ["2026-01-05 09:10", "2026-01-05 11:59", "2026-01-11 09:00"]},
            ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
            ["09:00", "10:00", "11:00"],
            [[1, 0, 1], *[[0, 0, 0]] * 5, [1, 0, 0]],
        ),
        (
            {"date": ["2026-01-06", "2026-01-06", None]},
            ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
            [],
            [[0], [2], *[[0]] * 5],
        ),
        ({"weekday": ["Friday", "Monday", "Friday"]}, ["Monday", "Friday"], [], [[1], [2]]),
        ({"order_dow": [0, 6, 6], "hour": [8, 8, 8]}, ["Day 0", "Day 6"], ["08:00"], [[1], [2]]),
        ({"hour": [8, 9, 9]}, [], ["08:00", "09:00"], [[1, 2]]),
    ],
)
def test_orders_by_weekday_and_hour(columns, days, hours, counts):
    client = client_for({"order": [1, 2, 3], "product": ["tea", "jam", "tea"], **columns})
    week = client.get("/explorer/overview").json()["week"]
    assert week == {"days": days, "hours": hours, "counts": counts}


@pytest.mark.parametrize(("large", "kind"), [(2**53 - 1, int), (2**53 + 1, str)])
def test_every_product_id_is_text_if_any_is_too_long_for_javascript(large, kind):
    client = client_for({"order": [1, 1, 2], "product_id": [5, 6, large]})
    answer = client.post(ASK, json={"cart": [5, 99]}).json()
    assert [row["product"] for row in answer["recommendations"]] == [kind(6), kind(large)]
    assert answer["unknown_products"] == [kind(99)]
    assert client.get("/v1/products?q=5").json()["products"][0]["product"] == kind(5)
    [beside] = client.get("/v1/products/5/bought-together").json()["bought_together"]
    assert beside["product"] == kind(6)
    answer = client.post(ASK, json={"cart": [kind(large), 2**60]}).json()
    assert answer["unknown_products"] == [str(2**60)]
