from statistics import fmean

import robocsl


def test_the_default_learner_is_cheap_on_the_simulated_robot(gripper):
    """Other rounding could change the whole run, so the bounds leave room for any seed.

    Seeds 0 to 3 give 95 to 145 overall, and 34 to 75 on the last 20.
    """
    gripper(lambda _: "left")  # grasps are no part of the cost, and slow to simulate
    costs = [record["cost"] for record in robocsl.simulate(40, seed=0)]
    assert fmean(costs) < 190
    assert fmean(costs[20:]) < 130
