import re
from pathlib import Path

import toolhub
from toolhub.core.tools.tool import ToolOptions

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/plugins.md").read_text()


def test_the_manuals_plugins_run(hub, operator, save, scan):
    for number, source in enumerate(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)):
        save(f"plugins/example{number}.py", source)
    assert {each["status"] for each in scan().values()} == {"loaded"}
    hub.tools.on("approval:requested", lambda event: hub.approvals.approve(operator, event.call_id))
    order = {"order": "A1", "amount": 200}
    assert hub.tools.execute_sync("refund", order)["amount"] == 200
    assert hub.tools.execute_sync("echo", order) == order
    assert hub.tools.execute_sync("close_order", order) == {"paid": 200}
    assert toolhub.workspace_path("receipts/A1.txt").exists()


def test_every_option_is_documented():
    assert [name for name in ToolOptions.__annotations__ if f"`{name}`" not in MANUAL] == []


def test_every_setting_of_the_built_ins_is_documented():
    source = "".join(file.read_text() for file in (ROOT / "toolhub/builtin").rglob("*.py"))
    documented = (ROOT / "docs/builtins.md").read_text()
    assert {name for name in re.findall(r"TOOLHUB_\w+", source) if name not in documented} == {
        "TOOLHUB_DATABASE_URL"
    }
