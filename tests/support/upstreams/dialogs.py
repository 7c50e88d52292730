"""Adding an upstream on its page, in the browser."""


def add_upstream(page, name, url):
    page.get_by_role("button", name="Add upstream").click()
    page.get_by_label("Name").first.fill(name)
    page.get_by_label("URL").first.fill(url)
    page.get_by_role("button", name="Add and connect").click()
