"""Values in a sentence that its tool's schema rules out, such as `eur` for `EUR`."""

from collections.abc import Iterator
from typing import Any

from toolhub.core.sentences.operators import EQUALITY
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.words import subject_in_words, value_in_words
from toolhub.core.text.lists import listed
from toolhub.web.sentences.arguments import argument_choices
from toolhub.web.sentences.choices import MOST_VALUES


def unlisted_values(test: str, schema: Any) -> Iterator[str]:
    sentence = sentence_of(test)
    clauses = [each for each in sentence.clauses if each.operator in EQUALITY] if sentence else []
    choices = {each.subject: each for each in argument_choices([schema])} if clauses else {}
    for clause in clauses:
        choice = choices.get(clause.subject)
        if choice and choice.is_closed and len(choice.values) <= MOST_VALUES:
            known = listed([value_in_words(each) for each in choice.values])
            for value in clause.values:
                if value not in choice.values:
                    name = subject_in_words(clause.subject)
                    yield f"{value_in_words(value)} is not among the values of {name}, which are {known}."
