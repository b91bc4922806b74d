import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.ui.scripted import picture, write_png
from tests.worklist.samples import write_dicom

pytestmark = [pytest.mark.browser, pytest.mark.slow]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
SQUARE = (200, 200)
CORNERS = {"top left": (-1, -1), "top right": (1, -1), "bottom right": (1, 1), "bottom left": (-1, 1)}


def corner_colours(room):
    """Of a square picture, at the middle of each corner's fifth."""
    box = room.canvas.bounding_box()
    reach = 0.4 * min(box["width"], box["height"])
    return {
        name: room.colour_at(0.5 + x * reach / box["width"], 0.5 + y * reach / box["height"])
        for name, (x, y) in CORNERS.items()
    }


def corners_where(room, test):
    return [name for name, colour in corner_colours(room).items() if test(colour)]


def test_the_marker_and_the_heat_map_follow_every_transform_without_the_server(room, png):
    room.open(png(size=SQUARE))
    assert corners_where(room, WHITE.__eq__) == ["top left"]
    room.select_finding("cardiomegaly")
    opacity = room.page.get_by_label("Heat map opacity")
    opacity.wait_for()
    asked = []
    room.page.on("request", lambda request: asked.append(request.url))

    for action, corner, marks in (
        ("Rotate", "top right", "Rotated 90°"),
        ("Flip", "top left", "Flipped · Rotated 90°"),
        ("Rotate", "top right", "Flipped"),
        ("Rotate", "bottom right", "Flipped · Rotated 270°"),
        ("Reset the view", "top left", ""),
    ):
        if action != "Reset the view":
            room.click("More tools")
        room.click(action)
        room.page.keyboard.press("Escape")
        opacity.fill("0")
        assert corners_where(room, WHITE.__eq__) == [corner]
        opacity.fill("100")
        assert corners_where(room, lambda colour: colour[0] > colour[2] + 50) == [corner]
        expect(room.page.locator(".marks")).to_have_text(marks)

    room.click("Hide the heat map")
    room.click("Invert")
    assert corners_where(room, BLACK.__eq__) == ["top left"]
    room.click("Reset the view")
    plain = room.colour_at(0.5, 0.5)
    room.drag((0.5, 0.5), (0.5, 0.6))
    assert room.colour_at(0.5, 0.5) < plain
    room.page.get_by_label("Window preset").select_option("Lung")
    assert room.colour_at(0.5, 0.5) > plain
    room.click("Reset the view")
    room.click("Pan")
    room.drag((0.2, 0.1), (0.5, 0.5))
    assert room.colour_at(0.5, 0.5) == WHITE
    room.page.mouse.wheel(0, -100)
    expect(room.page.locator(".corner.bottom.right")).to_contain_text("Zoom 122%")
    assert room.colour_at(0.5, 0.5) == WHITE
    polls = ("/status", "/newer", "/annotations", "/next", "/search", ".svg")
    assert [url for url in asked if not url.endswith(polls)] == []


def test_a_narrow_window_shows_what_eight_bits_would_lose(room, tmp_path):
    pixels = picture()
    pixels[100:, :100], pixels[100:, 100:] = 0.5003, 0.5017
    room.open(write_png(tmp_path / "subtle.png", pixels))
    assert room.colour_at(0.4, 0.7) == room.colour_at(0.6, 0.7)
    for _ in range(4):
        room.drag((0.9, 0.5), (0.1, 0.5))
    assert room.colour_at(0.6, 0.7)[0] - room.colour_at(0.4, 0.7)[0] > 50


def test_views_switch_and_one_key_hides_the_patient(room, tmp_path):
    room.open(write_dicom(tmp_path / "pa.dcm"), write_dicom(tmp_path / "ll.dcm", 0, 0.8, ViewPosition="LL"))
    corners = room.page.locator(".pane .identifying")
    expect(corners).to_contain_text(["Testpatient, Alpha", "2024-03-01", "PA"])
    first = room.colour_at(0.5, 0.5)
    room.click("View 2: LL")
    expect(room.canvas).to_have_attribute("data-shown", re.compile("views/1"))
    assert room.colour_at(0.5, 0.5) > first
    room.page.keyboard.press("v")
    expect(corners.last).to_have_text("PA")

    room.page.keyboard.press("h")
    assert not re.search("Testpatient|TESTID001|2024-03-01", room.page.locator("#room").inner_text())


@pytest.mark.parametrize(
    ("tags", "widths"),
    [
        ({}, ""),
        ({"PixelSpacing": [10, 10]}, " (120 mm / 240 mm)"),
        ({"ImagerPixelSpacing": [10, 10]}, " (120 mm / 240 mm, at the detector)"),
    ],
)
def test_two_lines_give_the_cardiothoracic_ratio(room, tmp_path, tags, widths):
    room.open(write_dicom(tmp_path / "a.dcm", **tags))
    draft, box = room.findings.input_value(), room.canvas.bounding_box()
    pixel = box["height"] / 48 / box["width"]
    room.page.keyboard.press("k")
    room.drag((0.5 - 6 * pixel, 0.6), (0.5 + 6 * pixel, 0.6))
    room.drag((0.5 - 12 * pixel, 0.8), (0.5 + 12 * pixel, 0.8))
    expect(room.findings).to_have_value(f"{draft} The cardiothoracic ratio is 0.50{widths}.")

    room.drag((0.5 + 6 * pixel, 0.6), (0.5 + 12 * pixel, 0.6))
    assert re.findall(r"ratio is (0\.\d+)", room.findings.input_value()) == ["0.75"]

    room.open(write_dicom(tmp_path / "b.dcm", 1, PatientID="other"))
    room.page.keyboard.press("b")
    expect(room.findings).to_have_value(re.compile("ratio is 0.75"))
    room.page.reload()
    expect(room.findings).to_have_value(re.compile("ratio is 0.75"))
    room.wait_for_case()
    room.page.keyboard.press("k")
    expect(room.page.locator("#ratio")).to_contain_text("CTR 0.75")
    room.drag((0.5 + 12 * pixel, 0.6), (0.5 + 6 * pixel, 0.6))
    expect(room.findings).to_have_value(f"{draft} The cardiothoracic ratio is 0.50{widths}.")


def test_the_ruler_works_from_the_keyboard_and_names_its_unit(visit, site, png, tmp_path):
    note_labels = """const { fillText } = CanvasRenderingContext2D.prototype;
        CanvasRenderingContext2D.prototype.fillText = function (...all) { window.label = all[0]; fillText.apply(this, all); };"""  # noqa: E501
    room = visit(site, prepare=lambda page: page.add_init_script(note_labels))
    for file, units_down, unit in (
        (png(), 250, "px"),
        (write_dicom(tmp_path / "a.dcm", ImagerPixelSpacing=[10, 5]), 480, "mm at detector"),
    ):
        room.open(file)
        for key in ("m", "Enter", *["ArrowDown"] * 10, "Enter"):
            room.page.keyboard.press(key)
        room.colour_at(0, 0)
        length, shown_unit = room.page.evaluate("window.label").split(" ", 1)
        assert shown_unit == unit
        assert np.isclose(float(length), 100 * units_down / room.canvas.bounding_box()["height"], atol=0.6)
