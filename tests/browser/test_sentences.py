"""Writing a rule as a sentence, and moving between it and CEL."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.store_front import SOURCE

pytestmark = pytest.mark.slow


def test_a_rule_is_built_from_a_card_changed_as_cel_and_reopened(module_servers, open_page):
    server = module_servers(plugins={"store.py": SOURCE})
    call = {"tool": "refund", "arguments": {"amount": 40, "lines": [{"sku": "a", "price": 40}]}, "wait": 0}
    server.client(name="bot").post("/api/v1/calls", json=call)
    page = open_page(server, "/approvals/", "operator")
    reading, cel = page.locator(".reading"), page.get_by_label("When, as a formula (CEL)")
    subject, value = page.get_by_label("Subject"), page.locator("[name=value]")

    def press(name):
        page.get_by_role("button", name=name).last.click()

    page.get_by_role("link", name="Make a rule from this call").click()
    expect(reading).to_contain_text("Allow refund for bot without asking when amount is at most 40 and")
    expect(page.locator("#preview")).to_contain_text("1 more would have run at once")
    expect(cel).to_be_hidden()
    for left in (3, 2, 1):
        press("Take this clause out")
        expect(subject).to_have_count(left)

    page.get_by_role("radio", name="Make the call wait").check()
    page.get_by_label("From the groups").fill("finance")
    page.get_by_label("Comparison").select_option("is above")
    value.fill("1.000")
    expect(page.locator("#preview")).to_contain_text("can be read in two ways")
    value.fill("1,000")
    press("Add a clause")
    subject.last.select_option(label="currency")
    value.last.select_option("USD")
    page.get_by_label("Join the clauses with").last.select_option("or")
    said = 'Ask finance about refund for bot when amount is above 1,000 or currency is "USD".'
    expect(reading).to_have_text(said)

    # Another tool brings its own arguments, and the clauses stay.
    page.get_by_label("Tool", exact=True).fill("fetch_page")
    expect(subject.first.locator("[label=Arguments] option")).to_have_text(["url", "another argument…"])
    expect(page.locator("#preview")).to_contain_text("fetch_page declares no argument named 'amount'")
    page.get_by_label("Tool", exact=True).fill("refund")

    page.get_by_label("Formula (CEL)", exact=True).check()
    expect(cel).to_have_value(re.compile(r"> 1000\) \|\| .*USD"))
    written = cel.input_value()
    cel.fill("args.amount * 2.0 > 5.0")
    press("Write a sentence instead")
    expect(reading).to_have_text("Ask finance about refund for bot.")
    press("Bring it back")
    expect(cel).to_have_value("args.amount * 2.0 > 5.0")
    cel.fill(written.replace("1000", "2500"))
    expect(value.first).to_have_value("2,500")

    press("Save the rule")
    press("Save anyway")  # nobody is in finance
    expect(page.locator("#rule-1")).to_contain_text('amount is above 2,500 or currency is "USD"')
    page.get_by_label("Edit rule 1").click()
    expect(value.last).to_have_value("USD")
    value.first.fill("1000")
    expect(reading).to_have_text(said)

    page.goto("/rules/new/")
    press("a key's attribute")
    expect(page.get_by_label("or is missing")).to_be_in_viewport()
