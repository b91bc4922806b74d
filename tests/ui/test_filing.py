import json

import pytest
from playwright.sync_api import expect

from medassist.worklist import Basis
from tests.worklist.samples import NORMAL, typed, write_dicom

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_picture_is_given_its_patient_and_another_view_which_then_leaves_again(room, site, png, tmp_path):
    site.worklist.import_files([write_dicom(tmp_path / "old.dcm", StudyDate="20200102")])
    (other,) = site.worklist.import_files([png(NORMAL, "side.png")]).case_ids
    site.worklist.save(other, typed("<b>Their</b> nodule."), Basis(0), "Test Colleague")
    room.open(png())
    room.findings.fill("Mine.")
    views = room.page.get_by_label("Views", exact=True).get_by_role("button")

    room.click("Patient and views")
    room.dialog.get_by_text("Merge another case").click()
    expect(room.dialog).to_contain_text("Findings · Test Colleague: <b>Their</b> nodule.")
    room.dialog.get_by_label("Patient name").fill("Testpatient, Alpha")
    expect(room.button("Merge side.png")).to_be_disabled()
    room.dialog.get_by_label("Patient ID").fill("TESTID001")
    room.dialog.get_by_label("Position of view 1").select_option("AP")
    room.dialog.get_by_label("Study date").fill("2999-01-01")
    room.click("Save")
    expect(room.dialog).to_contain_text("The study date must be a day between")
    room.dialog.get_by_label("Study date").fill("2024-05-06")
    room.click("Save")
    expect(room.section("Comparison")).to_have_value("Chest radiograph of 2020-01-02.")
    expect(room.section("Technique")).to_have_value("Chest radiograph, AP view.")
    expect(room.rows.filter(has_text="2024-05-06")).to_contain_text("TESTID001")

    room.click("Patient and views")
    room.dialog.get_by_text("Merge another case").click()
    room.click("Merge side.png")
    expect(room.notices).to_contain_text("The cases are merged.")
    expect(views).to_have_count(2)
    expect(room.rows).to_have_count(2)

    room.click("Patient and views")
    room.click("Split off view 2")
    expect(room.notices).to_contain_text("a case of its own")
    expect(room.rows).to_have_count(3)
    report = json.loads(room.export("JSON"))
    assert (report["patient"]["id"], len(report["images"])) == ("TESTID001", 1)
    assert report["sections"]["findings"] == "Mine."
