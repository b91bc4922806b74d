from medassist.reports.text import multiline, one_line


def test_every_kind_of_line_break_is_kept_as_one():
    assert multiline(" a\r\nb\rc\x0bd\u2028e\n\n\tf\n") == "a\nb\nc\nd\ne\n\n\tf"
    assert one_line("a\r\n\tb") == "a b"


def test_a_character_that_no_format_holds_is_spelled_out():
    assert multiline("a\x00b\x1bc\ud800") == "a[U+0000]b[U+001B]c[U+D800]"
