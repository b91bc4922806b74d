import pytest
from playwright.sync_api import expect

from tests.pacs.orthanc import running_orthanc
from tests.worklist.samples import write_dicom

pytestmark = [pytest.mark.browser, pytest.mark.slow]

STUDY = "1.2.3.1"


@pytest.fixture
def orthanc(program, tmp_path, home):
    with running_orthanc(program("Orthanc"), tmp_path / "orthanc") as orthanc:
        orthanc.upload(write_dicom(tmp_path / "a.dcm", StudyInstanceUID=STUDY))
        orthanc.upload(write_dicom(tmp_path / "b.dcm", 1, PatientName="Other^Test", PatientID="OTHER"))
        orthanc.write_settings(home)
        yield orthanc


def fetch_and_sign(room, server):
    room.click("PACS")
    room.dialog.get_by_label("Server").select_option(server)
    room.dialog.get_by_label("Patient ID").fill("TESTID001")
    room.click("Search")
    expect(room.dialog).to_contain_text("1 study found.")
    room.dialog.get_by_role("button", name="Fetch Testpatient, Alpha").click()
    room.wait_for_case()
    room.type_at_end(room.findings, " Edited in the page.")
    room.sign()


def send(room):
    room.click("Send to PACS")
    room.click("Send")


def reports_in(orthanc):
    return [each for each in orthanc.instances(STUDY) if each.Modality == "SR"]


@pytest.mark.parametrize("server", ["web", "dimse"])
def test_a_study_is_found_read_signed_and_sent_back_into_the_same_study(orthanc, serve, visit, server):
    room = visit(serve())
    fetch_and_sign(room, server)
    send(room)
    expect(room.page.locator("#deliveries")).to_have_text(f"Sent to {server}")
    (report,) = reports_in(orthanc)
    texts = [element.value for element in report.iterall() if element.keyword == "TextValue"]
    assert room.findings.input_value() in texts
    assert report.VerificationFlag == "VERIFIED"


def test_a_report_with_no_patient_is_sent_only_after_a_warning(orthanc, serve, visit, png):
    room = visit(serve())
    room.open(png())
    room.sign()
    room.click("Send to PACS")
    expect(room.dialog).to_contain_text("no patient ID")
    room.click("Send anyway")
    room.click("Send")
    expect(room.page.locator("#deliveries")).to_contain_text("Sent to")


def test_a_report_waits_in_the_outbox_while_the_pacs_is_down(orthanc, serve, visit):
    room = visit(serve())
    fetch_and_sign(room, "web")
    orthanc.stop()
    send(room)
    expect(room.notices).to_contain_text("waits in the outbox")
    expect(room.page.locator("#deliveries")).to_have_text("Waiting to be sent to web")
    room.click("Outbox 1")
    expect(room.dialog.get_by_role("table")).to_contain_text("Testpatient, Alpha")
    orthanc.start()
    room.click("Retry")
    expect(room.dialog).to_contain_text("Nothing is waiting.")
    expect(room.page.locator("#deliveries")).to_have_text("Sent to web")
    assert len(reports_in(orthanc)) == 1
