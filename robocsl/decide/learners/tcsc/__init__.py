"""tcsc, the default learner: time and cost sensitive classification (Arnt and Zilberstein 2005).

The paper plans from a fully measured table. This learner instead fits a model to whatever was
measured: the planner's ensemble on a table (`tables`), and on a robot the mixture (`robots`).
Pictures add a recogniser to either (`pictures`). It follows an online policy
(`robocsl.decide.planning.online`), which at each step approximates

    V(b) = min( min_d Σ_k b_k L(k, d),  min_m [ C(m) + Σ_o P(o | b, m) V(b after o) ] )

where b is the belief over components k, L is the loss of decision d, C is the cost of measurement m
in price and time, and o is its outcome. Given the label, it may measure more in order to learn.

>>> from robocsl import new_model
>>> prices = {"height": {"price": 1}, "weight": {"price": 20}}
>>> model = new_model(prices, labels=["cup", "can"], error_cost=500, learner="tcsc")
>>> cup, can = {"height": 8, "weight": 30}, {"height": 17, "weight": 60}
>>> for values, label in [(cup, "cup"), (can, "can")] * 5:
...     cost = model.teach(model.decide(values.get), label)
>>> outcome = model.decide(can.get)
>>> outcome.decision, outcome.measurements
('can', ('height',))
"""

from robocsl.decide.learners.tcsc.learner import Tcsc

__all__ = ["Tcsc"]
