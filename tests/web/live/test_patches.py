from hypothesis import given
from hypothesis import strategies as st

from toolhub.web.live.patches import patch

markup = st.text("ab\n\r", max_size=30)


@given(markup, markup)
def test_a_patch_rebuilds_the_new_rendering(old, new):
    lines = old.split("\n")
    runs = [[piece] if isinstance(piece, str) else lines[piece[0] : sum(piece)] for piece in patch(old, new)]
    assert "\n".join(line for run in runs for line in run) == new


def test_one_changed_row_of_a_thousand_sends_one_row():
    old = "\n".join(f"<tr>{number}</tr>" for number in range(1000))
    assert patch(old, old.replace(">500<", ">off<")) == [[0, 500], "<tr>off</tr>", [501, 499]]
