"""Finding a button in the browser by its whole name."""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
