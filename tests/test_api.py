import robocsl


def test_every_offered_name_is_there():
    assert all(getattr(robocsl, name).__name__ == name for name in robocsl.__all__)
    assert not hasattr(robocsl, "nothing")


def test_a_saved_policy_runs_against_a_function(tmp_path):
    (tmp_path / "cases.csv").write_text("x,y,grade\n" + "1,5,good\n9,5,scrap\n" * 10)
    problem = tmp_path / "problem.yaml"
    problem.write_text(
        "{data: cases.csv, label: grade, error_cost: 50, measurements: {x: {price: 1}, y: {}}}"
    )
    robocsl.plan_policy(problem, out=tmp_path / "policy.json")
    policy = robocsl.load_policy(tmp_path / "policy.json")
    source = robocsl.function_source({"x": 8}.__getitem__)
    case, label = robocsl.decide(policy, source, robocsl.Case(policy.task))
    assert (label, case.price) == ("scrap", 1)
