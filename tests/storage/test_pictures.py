from types import SimpleNamespace

import numpy as np
import pytest

from robocsl.mission.sight.views import reencoded
from robocsl.storage.pictures import PictureStore, picture_path, pictures_of
from tests.lessons import record

PICTURES = {"far": np.full((48, 48, 3), 60, np.uint8), "near": np.full((64, 64, 3), 180, np.uint8)}


def stored(state, records):
    store = PictureStore(state)
    for each in records:
        store.save(each.number, PICTURES)
    return store


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize(("room", "kept"), [(5, [1, 2, 3, 4, 5]), (4, [1, 3, 5]), (1.5, [3])])
def test_past_the_limit_the_oldest_go_but_lessons_and_questions_last(
    tmp_path, monkeypatch, room, kept, is_reopened
):
    records = [record(1, "sock"), record(2), record(3, question="new"), record(4), record(5)]
    store = stored(tmp_path, records)
    each = sum(path.stat().st_size for path in pictures_of(tmp_path, records[0]).values())
    monkeypatch.setattr("robocsl.storage.pictures.MAX_BYTES", room * each)
    (PictureStore(tmp_path) if is_reopened else store).prune(records)
    assert [r.number for r in records if pictures_of(tmp_path, r)] == kept


def test_a_damaged_picture_is_passed_over(tmp_path):
    store = stored(tmp_path, [record(1)])
    picture_path(tmp_path, 1, "far").write_bytes(b"not a picture")
    assert {view: picture.shape for view, picture in store.load(record(1)).items()} == {
        "near": (64, 64, 3)
    }


def test_a_new_encoder_learns_from_the_kept_pictures_of_lessons_and_questions(
    tmp_path, monkeypatch
):
    encoder = SimpleNamespace(name="new", embed=lambda picture: (picture.mean(),))
    monkeypatch.setattr("robocsl.mission.sight.views.load_encoder", lambda: encoder)
    records = [record(1, "a"), record(2), record(3, question="?"), record(4, "a", encoder="new")]
    store = stored(tmp_path, records)
    picture_path(tmp_path, 3, "far").unlink()
    lesson, question = reencoded([*records, record(5, "no-pictures")], store)
    assert (lesson.number, lesson.taught, lesson.values) == (1, "a", {"far": (60,), "near": (180,)})
    assert (question.number, question.values) == (3, {"near": (180,)})
    assert reencoded([lesson, question], store) == []
