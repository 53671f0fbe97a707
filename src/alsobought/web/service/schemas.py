"""What requests and answers hold, and the limits on them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from alsobought.orders.ids import MAX_SAFE_INTEGER

MAX_BODY = 256 * 1024
MAX_N, MAX_CART, MAX_LIST, MAX_TEXT = 100, 500, 10_000, 300


def _whole(value: Any) -> Any:
    """JSON has one kind of number, so `17850.0` is a whole one."""
    exact = isinstance(value, float) and value.is_integer() and abs(value) <= MAX_SAFE_INTEGER
    return int(value) if exact else value


def _id(value: Any) -> int | str:
    value = _whole(value)
    if type(value) not in (int, str):
        raise ValueError("Input should be an id: a whole number or text")
    if len(text := str(value)) > MAX_TEXT:
        raise ValueError(f"An id should have at most {MAX_TEXT} characters")
    if not text.isascii() and any("\ud800" <= each <= "\udfff" for each in text):
        raise ValueError("An id should be valid Unicode")
    return value  # type: ignore[no-any-return]


Id = Annotated[
    int | str,
    PlainValidator(_id),
    WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "string", "maxLength": MAX_TEXT}]}),
]
Count = Annotated[int, Field(ge=1, le=MAX_N), BeforeValidator(_whole)]
Ids = Annotated[list[Id], Field(max_length=MAX_LIST, fail_fast=True)]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Who(Body):
    customer: Id | None = Field(None, description="With none, or an unknown one: a guest.")


class Cart(Who):
    cart: Annotated[list[Id], Field(max_length=MAX_CART, fail_fast=True)] | None = Field(
        None, description="The products in the cart. They are never offered."
    )


class Question(Cart):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"customer": 1001, "cart": [101], "n": 5, "kind": "new"}]}
    )

    exclude: Ids | None = Field(None, description="Products never to offer, or `aisle:NAME`.")
    only: Ids | None = Field(None, description="Offer only these, such as what is in stock.")
    n: Count = Field(10, description="The length of the list.")
    kind: Literal["new", "again", "any"] = Field(
        "new", description="Products that the customer never bought, has bought, or either."
    )
    max_per_aisle: Count | None = Field(None, description="The most products from one aisle.")


class Search(Body):
    q: str = Field("", max_length=MAX_TEXT)


class Named(BaseModel):
    product: int | str = Field(description="Text if any of the shop's ids is text, or above 2^53.")
    name: str


class Recommendation(Named):
    score: float
    source: str
    reason: str


class Recommendations(BaseModel):
    recommendations: list[Recommendation]
    known_customer: bool = Field(description="False if the list is a guest's.")
    unknown_products: list[int | str] = Field(description="Products that were ignored.")


class Product(Named):
    aisle: str | None
    department: str | None
    orders: int


class Products(BaseModel):
    products: list[Product]


class Companion(Named):
    count: int
    confidence: float
    lift: float


class Companions(BaseModel):
    bought_together: list[Companion]


class Health(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    detail: str = Field(description="What was wrong with the request.")
