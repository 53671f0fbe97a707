"""The explorer's page, and the routes behind it.

A customer's id travels in a body, never in an address, so no proxy on the way logs it.
"""

import gzip

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from alsobought.web.page import STATIC, explorer_page
from alsobought.web.service import schemas
from alsobought.web.service.answers import Json
from alsobought.web.service.reloading import Stock
from alsobought.web.views import checkout, customers

_SUGGESTIONS = 8


def add_explorer(app: FastAPI, stock: Stock) -> None:
    page = explorer_page(locked=stock.settings.api_key is not None)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def explorer() -> HTMLResponse:
        return HTMLResponse(page)

    # FastAPI's own page would run scripts from another site beside the shop's data.
    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(STATIC / "docs/docs.html")

    @app.get("/explorer/overview", tags=["explorer"])
    def overview() -> Json:
        return Json(stock.shop.overview)

    @app.get("/explorer/rules", tags=["explorer"])
    def rules(request: Request) -> Response:
        packed = stock.shop.rules()
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(packed, 200, {"Content-Encoding": "gzip"}, Json.media_type)
        return Response(gzip.decompress(packed), media_type=Json.media_type)

    @app.post("/explorer/products", tags=["explorer"])
    def product_suggestions(search: schemas.Search) -> Json:
        catalogue = stock.shop.catalogue
        return Json(catalogue.cards(catalogue.search(search.q, _SUGGESTIONS)))

    @app.post("/explorer/customers", tags=["explorer"])
    def customer_suggestions(search: schemas.Search) -> Json:
        return Json(customers.search_customers(stock.shop.model.orders, search.q, _SUGGESTIONS))

    @app.post("/explorer/customer", tags=["explorer"])
    def customer(who: schemas.Who) -> Json:
        return Json(customers.customer(stock.shop.catalogue, who.customer))

    @app.post("/explorer/checkout", tags=["explorer"])
    def check_out(cart: schemas.Cart) -> Json:
        shop = stock.shop
        return Json(checkout.checkout(shop.model, shop.catalogue, cart.customer, cart.cart or []))
