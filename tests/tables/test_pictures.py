"""Image columns, through the commands and the API. Most tests use a stand-in for the network."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import robocsl as api

COLOURS = {"cherry": "red", "lime": "green", "plum": "blue"}
PROBLEM = """
data: tables/fruit.csv
label: fruit
images: [photo]
error_cost: 100
measurements: {photo: {price: 1, duration: 1}, weight: {price: 5}}
"""


class MeanColour:
    name, calls = "mean colour", 0

    def embed(self, rgb):
        self.calls += 1
        return tuple((255 - rgb.mean(axis=(0, 1))).tolist())


@pytest.fixture
def encoder(monkeypatch):
    encoder = MeanColour()
    monkeypatch.setattr("robocsl.tables.pictures.load_encoder", lambda: encoder)
    return encoder


def picture(colour, radius=15, shape="ellipse"):
    image = Image.new("RGB", (56, 56), "white")
    getattr(ImageDraw.Draw(image), shape)([28 - radius] * 2 + [28 + radius] * 2, colour)
    return image


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """18 rows and 9 pictures."""
    monkeypatch.chdir(tmp_path)
    Path("tables/photos").mkdir(parents=True)
    rows = ["photo,weight,fruit"]
    for number, (fruit, colour) in enumerate(list(COLOURS.items()) * 6):
        picture(colour, 10 + number % 9).save(f"tables/photos/{number % 9}.png")
        rows.append(f"photos/{number % 9}.png,{number // 3},{fruit}")
    Path("problem.yaml").write_text(PROBLEM)
    Path("tables/fruit.csv").write_text("\n".join(rows))
    return Path("tables/fruit.csv")


def rewrite(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def test_a_policy_is_planned_and_used_without_its_pictures(robocsl, encoder, table, monkeypatch):
    assert robocsl("plan", "problem.yaml", "--out", "p.json", "--json").json["expected_cost"] < 5
    assert encoder.calls == 9
    figures = robocsl("evaluate", "p.json", table, "--json").json
    assert (figures["error_rate"], figures["mean_price"]) == (0, 1)
    Path("tables").rename("gone")
    picture("green").save("new.jpg")
    Path("new.csv").write_text("weight,photo\n1,new.jpg\n2,\n3,gone\\photos\\2.png")
    rows = robocsl("decide", "p.json", "new.csv", "--json").json["rows"]
    assert [row["decision"] for row in rows[::2]] == ["lime", "plum"]
    assert "measure photo" in robocsl("explain", "p.json").out
    monkeypatch.setattr("sys.stdin", io.StringIO("typo.jpg\nnew.jpg\n"))
    typed = robocsl("decide", "p.json", "--json")
    assert (typed.json["decision"], "no file 'typo.jpg'" in typed.err) == ("lime", True)
    encoder.name = "another"
    assert "another is in use" in robocsl("decide", "p.json", "new.csv").err


def test_learn_stream_and_draft(robocsl, encoder, table):
    assert robocsl("learn", "problem.yaml", "--out", "m.json", "--json").json["errors"] <= 4
    assert api.load_model("m.json").decide({"photo": picture("blue")}.get).decision == "plum"
    stream = "stream", "problem.yaml", "--arrival-rate", 0.1, "--arrivals", 20
    assert robocsl(*stream, "--test", table, "--json").json["mean_error_cost"] == 0
    assert "use auto" in robocsl(*stream, "--opportunity", "a").err
    assert "images: [photo]" in robocsl("draft", table).out


def test_a_program_gives_a_picture_in_any_form(encoder):
    model = api.new_model({"photo": {}}, labels=list(COLOURS), error_cost=9, images=["photo"])
    for fruit, colour in list(COLOURS.items()) * 2:
        model.teach(model.decide({"photo": picture(colour)}.get), fruit)
    path = Path("tables/photos/1.png")
    for decider in pickle.loads(pickle.dumps(model)), api.plan_policy("problem.yaml"):
        for form in path, str(path), path.read_bytes(), np.array(picture("green")):
            assert decider.decide({"photo": form}.get).decision == "lime"
        with pytest.raises(api.InputError, match="photo: 7 is no picture"):
            decider.decide({"photo": 7}.get)


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("tables/fruit.csv", "1.png", "x.png", "line 3, column photo: there is no file"),
        ("tables/fruit.csv", "photos/1.png", "fruit.csv", "is no image"),
        ("tables/fruit.csv", "photos/1.png", "photos", "there is no file"),
        ("problem.yaml", "[photo]", "[foto]", "images: "),
        ("problem.yaml", "label:", "model: counts\nlabel:", "use `model: auto`"),
        ("problem.yaml", "1}, weight: {price: 5}", "1, columns: [photo, weight]}", "its own"),
    ],
)
def test_a_mistake_is_named(robocsl, encoder, path, old, new, message):
    rewrite(path, old, new)
    result = robocsl("plan", "problem.yaml")
    assert (result.status, message in result.err) == (2, True), result.err


@pytest.mark.model
def test_the_network_tells_shapes_and_colours_apart():
    kinds = {
        "ball": ("red", "ellipse"),
        "box": ("red", "rectangle"),
        "plum": ("purple", "ellipse"),
    }
    model = api.new_model({"photo": {}}, labels=list(kinds), error_cost=9, images="photo")
    for kind, (colour, shape) in kinds.items():
        model.teach(model.decide({"photo": picture(colour, 12, shape)}.get), kind)
    for kind, (colour, shape) in kinds.items():
        assert model.decide({"photo": picture(colour, 17, shape)}.get).decision == kind
