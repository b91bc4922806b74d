import pytest

from medassist.dictation.choice import likeliest
from medassist.dictation.lexicon import Lexicon

LEXICON = Lexicon([], "small left pneumothorax, no effusion, right lower lobe")


def test_a_garbled_term_is_respelled_only_if_the_sound_allows_it():
    heard = {"Small left pneumophorax.": -1.0}
    assert likeliest(heard, lambda text: -3.0, LEXICON) == "Small left pneumothorax."
    assert likeliest(heard, lambda text: -30.0, LEXICON) == "Small left pneumophorax."


@pytest.mark.parametrize(
    ("heard", "commoner"),
    [("New effusion.", "No effusion."), ("Left lower lobe.", "Right lower lobe."), ("No lobe.", "Lobe.")],
)
def test_the_vocabulary_never_changes_a_denial_or_a_side(heard, commoner):
    assert likeliest({heard: -1.0, commoner: -1.1}, lambda text: -1.1, LEXICON) == heard


@pytest.mark.parametrize(
    ("heard", "written"),
    [("Noeffusion.", "No effusion."), ("Nipneumothorax.", "Nipneumothorax."), ("Nothing.", "Nothing.")],
)
def test_a_no_that_runs_into_the_next_word_is_not_respelled_away(heard, written):
    assert likeliest({heard: -1.0}, lambda text: -1.1, LEXICON) == written
