import pytest

from medassist.imaging.case import Header
from medassist.reports.technique import technique_of


@pytest.mark.parametrize(
    ("positions", "technique"),
    [
        (["PA"], "Chest radiograph, PA view."),
        (["LL", "pa "], "Chest radiograph, PA and left lateral views."),
        (
            ["LATERAL", "LAT", "AP", "RLD"],
            "Chest radiograph, AP, lateral (2) and right lateral decubitus views.",
        ),
        (["PA", ""], "Chest radiograph, 2 views."),
        (["<b>"], "Chest radiograph, 1 view."),
        ([], ""),
    ],
)
def test_names_the_views_that_the_headers_name(positions, technique):
    headers = [Header(modality="DX", body_part="CHEST", view_position=position) for position in positions]
    assert technique_of(headers) == technique


@pytest.mark.parametrize("header", [Header(modality="CT", body_part="CHEST"), Header(body_part="KNEE")])
def test_another_examination_is_not_called_a_chest_radiograph(header):
    assert technique_of([header]) == ""
