from tools import state_diagram


def test_the_state_diagram_is_current():
    page = state_diagram.PAGE.read_text("utf-8")
    assert state_diagram.diagram() in page, "run python -m tools.state_diagram"
