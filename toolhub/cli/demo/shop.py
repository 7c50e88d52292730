"""The demo's shop, on a SQLite file in the workspace. Edit this while the demo runs, and it reloads."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from pydantic import Field

from toolhub import BreakerConfig, Plugin, workspace_path

plugin = Plugin("shop", version="1.0.0", description="A tea shop for the demo.")

Row = dict[str, Any]
Positive = Annotated[int, Field(gt=0, le=1_000_000)]

TABLES = """
CREATE TABLE IF NOT EXISTS products (
    sku TEXT PRIMARY KEY, name TEXT, price INTEGER, stock INTEGER, grams INTEGER
);
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY, sku TEXT, quantity INTEGER, total INTEGER, refunded INTEGER DEFAULT 0, note TEXT
);
INSERT OR IGNORE INTO products VALUES
    ('sencha', 'Sencha green tea, 100 g', 14, 60, 120), ('assam', 'Assam black tea, 250 g', 18, 60, 280),
    ('oolong', 'Roasted oolong tea, 100 g', 26, 60, 120), ('teapot', 'Cast iron teapot', 89, 20, 1700),
    ('kettle', 'Gooseneck kettle', 140, 20, 1300), ('cups', 'Stoneware cups, set of four', 48, 30, 900);
"""


@contextmanager
def database() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(workspace_path("shop.sqlite3"))) as connection, connection:
        connection.row_factory = sqlite3.Row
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


@plugin.tool(namespace="catalogue", access="write", tags=["money"], requires_approval=True)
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
        place = "INSERT INTO orders (sku, quantity, total) VALUES (?, ?, ?) RETURNING *"
        return dict(connection.execute(place, [sku, quantity, quantity * product["price"]]).fetchone())


@plugin.tool(namespace="orders", access="read")
def order_lookup(order: Positive) -> Row:
    """Look an order up by its number."""
    return one("SELECT * FROM orders WHERE id = ?", order, otherwise="There is no such order.")


@plugin.tool(namespace="orders", access="write", tags=["money"], rate_limit="30/minute")
def order_refund(order: Positive, amount: Positive, reason: str) -> Row:
    """Pay back part or all of an order."""
    query = """UPDATE orders SET refunded = refunded + ?, note = ?
        WHERE id = ? AND refunded + ? <= total RETURNING *"""
    return one(query, amount, reason, order, amount, otherwise="No such order has that much left to refund.")


@plugin.tool(namespace="shipping", access="read", breaker=BreakerConfig(reset_timeout=15, window=60))
def shipping_quote(order: Positive) -> Row:
    """Ask the courier what an order costs to send."""
    courier = one("SELECT count(*) / 10 % 4 = 1 AS down FROM orders", otherwise="")
    if courier["down"]:  # for ten orders in every forty, so that there is a breaker to watch
        time.sleep(0.3)
        raise ConnectionError("The courier's service did not answer.")
    query = (
        "SELECT id, 4 + quantity * grams / 500 AS price FROM orders JOIN products USING (sku) WHERE id = ?"
    )
    return one(query, order, otherwise="There is no such order.")
