import pytest


@pytest.fixture
def scene_file(tmp_path):
    """The HERO's scene with some keys changed, given as YAML."""

    def write(keys):
        (tmp_path / "scene.yaml").write_text(f"{{extends: cups, {keys}}}")
        return tmp_path / "scene.yaml"

    return write
