"""A stored sentence becomes the form's rows, and posting those changes nothing."""

from random import Random

from django.http import QueryDict

from tests.support import sentences
from toolhub.core.sentences.writing import as_cel
from toolhub.web.sentences.rows import Row, as_rows, posted_sentence


def test_every_sentence_reopens_and_saves_as_the_same_cel():
    random = Random(16)
    for _ in range(1_500):
        test = as_cel(sentences.sentence(random))
        shown, form = as_rows(test), QueryDict(mutable=True)
        assert shown, test
        form["join"] = shown["join"]
        for name in Row._fields:
            form.setlist(name, [row[name] for row in shown["rows"]])
        assert "\n" not in "".join(form.getlist("value"))  # a browser's field would drop it
        assert as_cel(posted_sentence(form)) == test
