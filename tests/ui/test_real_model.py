import json

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_real_dicom_is_uploaded_edited_and_exported(visit, serve, assistant, chest_dicom):
    room = visit(serve(assistant))
    room.open(chest_dicom)
    expect(room.page.locator(".card")).to_have_count(5)
    room.page.locator(".card .excerpt").first.click()
    expect(room.page.locator("#comparison")).to_be_visible()
    room.type_at_end(room.impression, " Discussed with the ward.")
    content = room.export("JSON").decode()
    sections = json.loads(content)["sections"]
    assert sections["impression"].endswith(". Discussed with the ward.")
    assert "pneumothorax" in sections["findings"] and assistant.model_version in content
