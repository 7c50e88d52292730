"""Some process has the tool's code, and this caller can reach that process or is its app."""

from toolhub.core.errors import UnknownToolError, unknown_tool
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class LoadedGate(Gate):
    name = "loaded"
    in_what_if = False  # a recorded call stands for its like, whichever processes run now

    def ask(self, question: Question) -> None:
        tool, caller = question.tool, question.caller
        if question.toolset:
            if tool.tool is None:
                raise unknown_tool(
                    tool.name, question.toolset.names_within(caller.namespaces, question.catalog)
                )
            return
        if question.app and tool.app != question.app:
            raise UnknownToolError(f"The app {question.app!r} no longer has the tool {tool.name!r}.")
        if tool.app and caller.is_remote and caller.app != tool.app:
            raise UnknownToolError(f"This tool runs in the app {tool.app!r}, and only its keys can call it.")
        entry = question.catalog.tools.get(tool.name)
        if not (entry and (entry.loaded or tool.tool)):
            raise UnknownToolError("No running process provides this tool.")
        if not entry.provider and caller.is_remote:
            raise UnknownToolError("This is a script's tool, which only that script can call.")

    def why_passed(self, question: Question) -> str:
        if provider := question.catalog.tools[question.tool.name].provider:
            return "The {} {!r} provides it.".format(*provider.split(":", 1))
        return "A script provides it, and may have switches of its own."
