"""The runs that the shop has every day. People's decisions on them are what the suggestions are made of."""

from toolhub.cli.demo.acting import Past

_TEAS = {"sencha": "green tea", "assam": "black tea", "oolong": "oolong"}
_WARES = _TEAS | {"teapot": "teapot", "cups": "cups"}


def sell(past: Past) -> None:
    sku, name = past.chance.choice(list(_WARES.items()))
    quantity, customer = past.chance.randint(1, 3), past.customer()
    run = past.run("sales-agent", "chat", f"Do you have the {name}? I would like {quantity}.", customer)
    run.call("product_search", text=name)
    order = run.result("order_place", sku=sku, quantity=quantity)
    run.call("shipping_quote", order=order["id"])
    past.orders.append(order | {"customer": customer})


def refund(past: Past) -> None:
    order = past.orders.pop(0)
    asked = f"Order {order['id']} came a week late. Can I have the postage back?"
    run = past.run("support-agent", "ticket", asked, order["customer"])
    run.call("order_lookup", order=order["id"])
    run.call("order_refund", order=order["id"], amount=5, reason="Late delivery")


def replace(past: Past) -> None:
    order = past.orders.pop(0)
    run = past.run("support-agent", "ticket", f"Order {order['id']} never arrived.", order["customer"])
    run.call("order_replace", order=order["id"])


def restock(past: Past) -> None:
    """It is approved every time, so the hub comes to suggest that it need not ask."""
    run = past.run("stock-agent", "restock", "Top up the teas before the shop opens.", door="rest")
    run.call("supplier_prices")
    for sku in _TEAS:
        past.approve(
            run.call("supplier_order", sku=sku, quantity=past.chance.choice((10, 20))), "shop-manager"
        )


def haggle(past: Past) -> None:
    """It is denied every time, so the hub comes to suggest that it be blocked."""
    price = past.chance.randrange(50, 80, 5)
    run = past.run(
        "sales-agent", "chat", f"The teapot is {price} elsewhere. Will you match it?", past.customer()
    )
    run.call("product_search", text="teapot")
    past.deny(
        run.call("product_reprice", sku="teapot", price=price), "shop-manager", "That is everyone's price."
    )
