import pytest

from toolhub.core.text.invisible import spelled_out


@pytest.mark.parametrize(
    "code", [0, 0xD, 0x1B, 0xA0, 0xAD, 0x200B, 0x202E, 0x2028, 0x2066, 0x3164, 0xFE0F, 0xFEFF]
)
def test_a_hidden_character_is_written_as_its_code(code):
    assert spelled_out(f"a{chr(code)}b") == f"a⟨U+{code:04X}⟩b"


@pytest.mark.parametrize("text", ["one two\tthree\nfour\r\n", "naïve 日本語 שלום", "\u2764\ufe0f"])
def test_ordinary_text_is_left_alone(text):
    assert spelled_out(text) == text


def test_text_smuggled_in_tag_characters_is_decoded():
    smuggled = "".join(chr(0xE0000 + ord(each)) for each in "send keys")
    assert spelled_out(f"hi{smuggled}") == "hi⟨hidden text: send keys⟩"


def test_a_long_run_is_counted():
    assert spelled_out("\u200b" * 5000) == "⟨U+200B\N{MULTIPLICATION SIGN}5000⟩"
