"""The routes that a shop's programs call."""

from typing import Annotated

from fastapi import FastAPI, HTTPException, Path, Query, Response

from alsobought.errors import OptionError
from alsobought.web.service import schemas
from alsobought.web.service.answers import Json
from alsobought.web.service.metrics import Metrics
from alsobought.web.service.reloading import Stock
from alsobought.web.service.schemas import MAX_N, MAX_TEXT

Length = Annotated[int, Query(ge=1, le=MAX_N, description="The length of the list.")]


def add_api(app: FastAPI, stock: Stock, metrics: Metrics) -> None:
    # An answer takes less time than the hand-over to a thread and back, so this one is async.
    @app.post("/v1/recommendations", response_model=schemas.Recommendations, tags=["shop"])
    async def recommendations(question: schemas.Question | None = None) -> Json:
        """Choose products for a customer, a cart, both or neither."""
        question = question or schemas.Question.model_construct()
        shop = stock.shop
        answer = shop.model.answer(**vars(question))
        guest = "guest" if question.customer is None else "unknown"
        metrics.lists.labels("known" if answer.known_customer else guest).inc()
        return Json(
            {
                "recommendations": shop.for_json(answer.rows),
                "known_customer": answer.known_customer,
                "unknown_products": shop.echoed(answer.unknown_products),
            }
        )

    @app.get("/v1/products", response_model=schemas.Products, tags=["shop"])
    def product_search(
        q: Annotated[str, Query(max_length=MAX_TEXT, description="Words, or an id.")] = "",
        n: Length = 10,
    ) -> Json:
        """Find products by name or id. With no words, list the top sellers."""
        shop = stock.shop
        found = shop.catalogue.table[shop.catalogue.search(q, n)]
        return Json({"products": shop.for_json(found.to_dicts())})

    @app.get(
        "/v1/products/{product:path}/bought-together",
        response_model=schemas.Companions,
        responses={404: {"model": schemas.Problem, "description": "No order has this product."}},
        tags=["shop"],
    )
    def bought_together(product: Annotated[str, Path(max_length=MAX_TEXT)], n: Length = 10) -> Json:
        """List what is bought together with a product, as for its page in a web shop."""
        shop = stock.shop
        try:
            return Json(
                {"bought_together": shop.for_json(shop.model.bought_together(product, n=n))}
            )
        except OptionError as error:
            raise HTTPException(404, str(error)) from None

    @app.get("/healthz", response_model=schemas.Health, tags=["operations"])
    async def health() -> Json:
        """Answer once the model is loaded and the first request would be fast."""
        return Json({"status": "ok"})

    @app.get("/metrics", response_class=Response, tags=["operations"])
    def prometheus_metrics() -> Response:
        """Report requests, their times and the model's age, in Prometheus's text format."""
        return metrics.page()
