import json
import re
from dataclasses import asdict, replace
from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given

from medassist.reports.exports import export
from medassist.reports.text import multiline
from tests.reports.readers import fhir_resources
from tests.reports.samples import AMENDED, DRAFT, FROM_PNG, HEADER, SECTIONS, SIGNED, any_report, seeded


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (DRAFT, "preliminary"),
        (SIGNED, "final"),
        (FROM_PNG, "final"),
        (replace(AMENDED, signature=None), "preliminary"),
        (AMENDED, "amended"),
    ],
)
def test_the_status_and_that_every_reference_resolves(report, status):
    data = export(report, "fhir")
    (diagnostic,) = fhir_resources(data, "DiagnosticReport")
    assert (diagnostic.status, diagnostic.conclusion) == (status, SECTIONS.impression)
    assert {observation.status for observation in fhir_resources(data, "Observation")} == {status}
    assert bool(diagnostic.resultsInterpreter) == (status != "preliminary")
    _, *others = (entry["fullUrl"] for entry in json.loads(data)["entry"])
    assert set(re.findall(r'"reference": "(.*)"', data.decode())) == set(others)


def test_the_patient_and_the_study():
    data = export(SIGNED, "fhir")
    (patient,), (study,) = fhir_resources(data, "Patient"), fhir_resources(data, "ImagingStudy")
    assert (patient.name[0].family, patient.name[0].given) == ("Testname", ["Zoë"])
    assert (patient.gender, patient.birthDate) == ("female", date(1962, 3, 17))
    assert [item.value for item in study.identifier] == [f"urn:oid:{HEADER.study.uid}", "ACC-9042"]
    assert [instance.uid for instance in study.series[0].instance] == [
        h.sop_instance_uid for h in SIGNED.headers
    ]


def test_an_amendment_is_the_same_resource():
    (first,), (second,) = (fhir_resources(export(r, "fhir"), "DiagnosticReport") for r in (SIGNED, AMENDED))
    assert (first.id, first.identifier) == (second.id, second.identifier)


@seeded(30)
@given(any_report)
def test_round_trip(report):
    data = export(report, "fhir")
    typed = {name: multiline(text) for name, text in asdict(report.sections).items() if multiline(text)}
    assert {item.code.text.lower(): item.valueString for item in fhir_resources(data, "Observation")} == typed
    narrative = ElementTree.fromstring(fhir_resources(data, "DiagnosticReport")[0].text.div)
    assert {element.tag.split("}")[1] for element in narrative.iter()} <= {"div", "h1", "h2", "p", "br"}
    assert all(text.replace("\n", "") in "".join(narrative.itertext()) for text in typed.values())
