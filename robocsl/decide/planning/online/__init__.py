"""Planning afresh at each step, from a model's belief about the case. Start at `step.plan_step`."""
