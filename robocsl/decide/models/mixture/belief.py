"""The mixture's belief about one case, as the planner sees any model's."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.models.interface import Forecast
from robocsl.decide.models.mixture.observations import ObservationModel

if TYPE_CHECKING:
    from robocsl.decide.models.mixture.fitted import FittedMixture


@dataclass(frozen=True, eq=False)
class MixtureBelief:
    mixture: "FittedMixture"
    case: Case

    @cached_property
    def weights(self) -> Floats:
        """The probability of each cluster. The last is a new one."""
        mixture, case = self.mixture, self.case
        evidence = mixture.tempering_exponent * mixture.evidence(case.readings)
        joint = mixture.prior(case.task.labels) * np.exp(evidence - evidence.max())
        return np.asarray(joint / joint.sum())

    @cached_property
    def probabilities(self) -> Floats:
        return self.weights @ self._labels

    def forecast(self, measurements: Ints) -> Forecast:
        likelihood = self._observations.probabilities[measurements].transpose(2, 0, 1)
        return Forecast(self.weights, self._labels, likelihood, is_ordered=False)

    @cached_property
    def _labels(self) -> Floats:
        return self.mixture.label_probabilities(self.case.task.labels)

    @cached_property
    def _observations(self) -> ObservationModel:
        return self.mixture.observation_model_for(self.case)
