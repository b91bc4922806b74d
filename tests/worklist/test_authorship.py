import pytest

from medassist.errors import MedAssistError
from medassist.worklist import Basis
from tests.worklist.samples import files_holding, typed

NODULE = "9 mm nodule in the right apex."


def kept(worklist, case):
    return [(t.version, t.section, t.text, t.author, t.fate, t.user) for t in worklist.unsigned_texts(case)]


@pytest.mark.parametrize("write", ["save", "sign"])
@pytest.mark.parametrize("second", ["test-one", "test-two"])
def test_a_text_that_another_tab_writes_over_is_kept_with_its_author(worklist, add, write, second):
    case = add()
    worklist.save(case, typed(NODULE), Basis(0, "one", 1), "test-one")
    record = getattr(worklist, write)(case, typed("Clear lungs."), Basis(1, "two", 1), second)
    assert kept(worklist, case) == [(1, "findings", NODULE, "test-one", "replaced", second)]
    assert (record.authors["findings"], record.authors["impression"]) == (second, "test-one")


def test_a_text_that_is_first_added_to_and_then_deleted_is_kept(worklist, add):
    case = add()
    worklist.save(case, typed(NODULE), Basis(0, "one", 1), "test-one")
    for sequence, text in enumerate((f"{NODULE} More.", "More.", "")):
        worklist.save(case, typed(text), Basis(1, "two", sequence), "test-two")
    assert [each.text for each in worklist.unsigned_texts(case)] == [NODULE]


def test_the_models_draft_ones_own_typing_and_signed_text_are_not_kept_again(worklist, add):
    case = add()
    worklist.analysis(case)
    worklist.save(case, typed("Typing"), Basis(0, "one", 1), "test-one")
    worklist.sign(case, typed("Typing on."), Basis(1, "one", 2), "test-one")
    worklist.amend(case, Basis(2, "two", 1), "test-two")
    worklist.save(case, typed("Amended."), Basis(3, "two", 2), "test-two")
    assert kept(worklist, case) == []


def test_a_discarded_amendment_is_kept_until_the_case_is_deleted(worklist, add, home):
    case = add()
    worklist.sign(case, typed("Clear lungs."), Basis(0), "test-signer")
    worklist.amend(case, Basis(1, "one", 1), "test-one")
    worklist.save(case, typed(NODULE), Basis(2, "one", 2), "test-one")
    record = worklist.discard_amendment(case, Basis(3, "two", 1), "test-two")
    assert kept(worklist, case) == [(2, "findings", NODULE, "test-one", "discarded", "test-two")]
    assert record.authors["findings"] == "test-signer"
    worklist.delete(case)
    assert files_holding(home, NODULE) == []


def test_a_text_that_gives_way_is_kept_and_changes_nothing(worklist, add):
    case = add()
    signed = worklist.sign(case, typed("Clear lungs."), Basis(0), "test-one")
    worklist.set_aside(case, typed(NODULE).sections, "test-two")
    assert kept(worklist, case) == [(1, "findings", NODULE, "test-two", "set aside", "test-two")]
    assert worklist.record(case) == signed


def test_a_tab_is_behind_only_after_the_write_of_another(worklist, add):
    case = add()
    worklist.save(case, typed(NODULE), Basis(0, "one", 1))
    asked = (Basis(0, "one"), Basis(0, "two"), Basis(1, "two"))
    assert [worklist.is_behind(case, basis) for basis in asked] == [False, True, False]


def test_a_signature_under_another_name_than_the_tab_shows_is_refused(worklist, add):
    case = add()
    with pytest.raises(MedAssistError, match="test-two is logged in now"):
        worklist.sign(case, typed("A."), Basis(0, "tab", 1), "test-two", signer="test-one")
    assert not worklist.record(case).edited
    signed = worklist.sign(case, typed("A."), Basis(0, "tab", 2), "test-one", signer="test-one")
    assert signed.report.signature.signer == "test-one"
