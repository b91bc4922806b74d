"""What the routes of the panes refuse."""

NOTE = {"id": "1", "kind": "note", "view": 0, "points": [[0.5, 0.5]], "text": "Test note"}


def test_a_stale_tab_a_bad_annotation_and_a_missing_picture_are_told_why(api, site, png):
    (case,) = site.worklist.import_files([png()]).case_ids
    path, revision = f"cases/{case}/annotations", site.worklist.record(case).input_revision
    shown = api.post(path, json={"input_revision": revision}).json()["shown"]

    def save(**changes):
        return api.post(f"{path}/save", json={"annotation": NOTE | changes, "shown": shown})

    for answer, cause in (
        (api.post(path, json={"input_revision": revision - 1}), "Open it again"),
        (save(text="x" * 501), "limit is 500"),
        (save(points=[[2, 0]]), "from 0 to 1"),
        (save(view=-1), "no view"),
        (api.post("references/CXR1/views/0/reading", json={}), "not on this machine"),
        (api.post(f"cases/{case}/views/3/reading", json={"finding": "cardiomegaly"}), "no heat maps"),
    ):
        assert answer.is_client_error and cause in answer.json()["error"]
    assert save().json()["annotations"] == [NOTE]
