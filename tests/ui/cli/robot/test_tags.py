import io

import cv2
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages

from robocsl.mission.kinds import set_destination
from robocsl.robot.cameras.tags import WALL_TAGS, tag_for
from tests.lessons import journal_of


@pytest.fixture
def tags(robocsl, tmp_path):
    return lambda *words: robocsl("tags", "--state", tmp_path, "--out", tmp_path / "t.pdf", *words)


@pytest.fixture
def pages(monkeypatch):
    """Each page that goes into a PDF, as it would print, at two pixels a millimetre."""
    printed, save = [], PdfPages.savefig

    def save_and_print(pdf, page):
        save(pdf, page)
        page.savefig(png := io.BytesIO(), format="png", dpi=50.8)
        printed.append(cv2.imdecode(np.frombuffer(png.getvalue(), np.uint8), cv2.IMREAD_GRAYSCALE))

    monkeypatch.setattr(PdfPages, "savefig", save_and_print)
    return printed


def test_each_sheet_has_its_tag_upright_and_120_mm_wide(tags, pages, tmp_path):
    made = tags("toys", "--walls", 1, "--json").json
    assert (made["bins"], made["walls"]) == ({"toys": tag_for("toys", [])}, [WALL_TAGS[0]])
    assert b"/Count 2" in (tmp_path / "t.pdf").read_bytes()
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    for page, tag in zip(pages, (made["bins"]["toys"], WALL_TAGS[0]), strict=True):
        (corners,), numbers, _ = cv2.aruco.ArucoDetector(family).detectMarkers(page)
        assert numbers.ravel().tolist() == [tag]
        millimetres = (corners.reshape(4, 2) - corners.reshape(4, 2)[0]) / 2
        assert millimetres == pytest.approx(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * 120, abs=1)


def test_a_known_bin_keeps_its_tag_and_a_new_one_takes_another(tags, tmp_path):
    journal, taken = journal_of(tmp_path), tag_for("toys", [])
    set_destination(journal, "sock", "laundry", taken)
    journal.close()
    assert tags("--json").json["bins"] == {"laundry": taken}
    assert tags("Laundry", "toys", "--json").json["bins"] == {"laundry": taken, "toys": taken + 1}


@pytest.mark.parametrize(("words", "message"), [((), "name a bin"), (("--out", "t.png"), ".pdf")])
def test_a_mistake_is_named(tags, tmp_path, words, message):
    result = tags(*words)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert message in result.err
