"""The arguments fit the tool's schema, its function's signature and its own `check`."""

import inspect

from toolhub.core.errors import InvalidArgumentsError, RefusalError
from toolhub.core.tools.signatures import Signature
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question


class ArgumentsGate(Gate):
    name = "arguments"
    needs_code = True
    reads_arguments = True

    def ask(self, question: Question) -> None:
        tool = question.tool.tool if question.may_run_check else None
        try:
            question.schema.validate(question.arguments)
            if tool and isinstance(tool.execute, Signature):
                tool.execute.convert(question.arguments)
            if tool and tool.check:
                _heed(tool.check(question.arguments))
        except RefusalError:
            raise
        except ValueError as error:
            raise InvalidArgumentsError(str(error)) from error
        except (Exception, SystemExit) as error:
            raise InvalidArgumentsError(f"The arguments could not be checked: {error!r}") from error

    def why_passed(self, question: Question) -> str:
        return "An app's arguments are not checked." if question.tool.app else "They fit the schema."


def _heed(answer: object) -> None:
    """A check refuses by raising. One that was written another way must not pass for a yes."""
    if inspect.iscoroutine(answer):
        answer.close()
        raise TypeError("a check must not be async")
    if answer is False:
        raise ValueError("The tool's check refused these arguments.")
