from hypothesis import given, settings
from hypothesis import strategies as st

from medassist.ui.changes import Passage, changes

texts = st.text("ab .\né<", max_size=30)


def test_only_the_words_that_differ_are_marked():
    assert changes("Small left effusion.", "Small right effusion. New.") == [
        Passage("kept", "Small"),
        Passage("removed", " left"),
        Passage("added", " right"),
        Passage("kept", " effusion."),
        Passage("added", " New."),
    ]


@settings(derandomize=True, deadline=None, database=None)
@given(texts, texts)
def test_the_passages_spell_both_texts(before, after):
    passages = changes(before, after)
    assert "".join(each.text for each in passages if each.kind != "removed") == after
    old = "".join(each.text for each in passages if each.kind != "added")
    assert "".join(old.split()) == "".join(before.split())
