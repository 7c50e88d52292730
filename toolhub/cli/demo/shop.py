"""The demo's shop, on a SQLite file in the workspace. Edit this while the demo runs, and it reloads."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from pydantic import Field

from toolhub import BreakerConfig, Plugin, ToolContext, workspace_path

plugin = Plugin("tea-shop", version="1.0.0", description="A tea shop for the demo.")

Row = dict[str, Any]
Positive = Annotated[int, Field(gt=0, le=1_000_000)]
DAY = 24 * 3600  # for approvals, so that they still wait when you come to look

TABLES = """
CREATE TABLE IF NOT EXISTS products (
    sku TEXT PRIMARY KEY, name TEXT, price INTEGER, stock INTEGER, grams INTEGER
);
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY, sku TEXT, quantity INTEGER, total INTEGER, refunded INTEGER DEFAULT 0, note TEXT,
    card TEXT DEFAULT '4242 4242 4242 4242'
);
INSERT OR IGNORE INTO products VALUES
    ('sencha', 'Sencha green tea, 100 g', 14, 60, 120), ('assam', 'Assam black tea, 250 g', 18, 60, 280),
    ('oolong', 'Roasted oolong tea, 100 g', 26, 60, 120), ('teapot', 'Cast iron teapot', 89, 80, 1700),
    ('kettle', 'Gooseneck kettle', 140, 30, 1300), ('cups', 'Stoneware cups, set of four', 48, 60, 900);
"""


@contextmanager
def database() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(workspace_path("shop.sqlite3"))) as connection, connection:
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA synchronous = OFF")
        yield connection


def one(query: str, *values: object, otherwise: str) -> Row:
    """A returned `error` is the tool's own answer, which does not count against its breaker."""
    with database() as connection:
        row = connection.execute(query, values).fetchone()
        return dict(row) if row else {"error": otherwise}


@plugin.on_init
def open_shop() -> None:
    with database() as connection:
        connection.executescript(TABLES)


@plugin.tool(namespace="catalogue", access="read", priority=10)
def product_search(text: str = "") -> list[Row]:
    """Find products whose name holds the text."""
    with database() as connection:
        rows = connection.execute("SELECT * FROM products WHERE instr(lower(name), lower(?))", [text])
        return [dict(row) for row in rows]


@plugin.tool(namespace="catalogue", access="write")
def product_restock(sku: str, quantity: Positive) -> Row:
    """Add to a product's stock."""
    query = "UPDATE products SET stock = stock + ? WHERE sku = ? RETURNING *"
    return one(query, quantity, sku, otherwise="There is no such product.")


@plugin.tool(
    namespace="catalogue", access="write", tags=["money"], requires_approval=True, approval_timeout=DAY
)
def product_reprice(sku: str, price: Positive) -> Row:
    """Change what a product costs, for every order from now on."""
    query = "UPDATE products SET price = ? WHERE sku = ? RETURNING *"
    return one(query, price, sku, otherwise="There is no such product.")


@plugin.tool(namespace="orders", access="write", tags=["money"], cost=1)
def order_place(sku: str, quantity: Positive = 1) -> Row:
    """Place an order, and take its items out of stock."""
    take = "UPDATE products SET stock = stock - :n WHERE sku = :sku AND stock >= :n RETURNING price"
    with database() as connection:
        if not (product := connection.execute(take, {"n": quantity, "sku": sku}).fetchone()):
            return {"error": "That is not in stock."}
        place = (
            "INSERT INTO orders (sku, quantity, total) VALUES (?, ?, ?) RETURNING id, sku, quantity, total"
        )
        return dict(connection.execute(place, [sku, quantity, quantity * product["price"]]).fetchone())


@plugin.tool(namespace="orders", access="read")
def order_lookup(order: Positive) -> Row:
    """Look an order up by its number."""
    return one("SELECT * FROM orders WHERE id = ?", order, otherwise="There is no such order.")


@plugin.tool(
    namespace="orders", access="write", tags=["money"], cost=2, rate_limit="30/minute", approval_timeout=DAY
)
def order_refund(order: Positive, amount: Positive, reason: str) -> Row:
    """Pay back part or all of an order."""
    query = """UPDATE orders SET refunded = refunded + ?, note = ?
        WHERE id = ? AND refunded + ? <= total RETURNING id, total, refunded"""
    return one(query, amount, reason, order, amount, otherwise="No such order has that much left to refund.")


@plugin.tool(namespace="orders", access="write", tags=["money"])
async def order_replace(order: Positive, context: ToolContext) -> Row:
    """Send an order's items again."""
    lost: Row = await context.call("order_lookup", {"order": order})
    again: Row = await context.call("order_place", {"sku": lost["sku"], "quantity": lost["quantity"]})
    return {"replacement": again["id"]}


@plugin.tool(namespace="orders", access="read")
async def order_quote(sku: str, quantity: Positive, context: ToolContext) -> Row:
    """Say what an order would cost, with a tenth off from ten items."""
    for product in await context.call("product_search", {"text": sku}):
        if product["sku"] == sku:
            return {"total": round(product["price"] * quantity * (0.9 if quantity >= 10 else 1))}
    return {"error": "There is no such product."}


@plugin.tool(namespace="supplier", access="read", breaker=BreakerConfig(reset_timeout=3 * 3600))
def supplier_prices() -> Row:
    """Fetch the wholesaler's price list."""
    if workspace_path("supplier-is-down").exists():
        raise ConnectionError("The wholesaler's price list did not answer.")
    with database() as connection:
        return dict(connection.execute("SELECT sku, price / 2 FROM products").fetchall())


@plugin.tool(
    namespace="supplier", access="write", tags=["money"], cost=5, requires_approval=True, approval_timeout=DAY
)
def supplier_order(sku: str, quantity: Positive) -> Row:
    """Buy from the wholesaler, who delivers at once."""
    query = "UPDATE products SET stock = stock + ? WHERE sku = ? RETURNING sku, stock"
    return one(query, quantity, sku, otherwise="There is no such product.")


@plugin.tool(namespace="shipping", access="read", breaker=BreakerConfig(reset_timeout=15, window=60))
def shipping_quote(order: Positive) -> Row:
    """Ask the courier what an order costs to send."""
    courier = one("SELECT count(*) / 10 % 4 = 3 AS down FROM orders", otherwise="")
    if courier["down"]:  # for ten orders in every forty, so that there is a breaker to watch
        raise ConnectionError("The courier's service did not answer.")
    query = (
        "SELECT id, 4 + quantity * grams / 500 AS price FROM orders JOIN products USING (sku) WHERE id = ?"
    )
    return one(query, order, otherwise="There is no such order.")
