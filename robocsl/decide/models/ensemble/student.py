"""Multivariate Student-t components, conditioned on readings by extending a Cholesky factor.

After t scores at squared Mahalanobis distance d, the other scores follow a Student-t with the
Gaussian conditional mean, and the conditional covariance times (dof + d) / (dof + t).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.likelihood import student_log_density

_DEGREES_OF_FREEDOM = 6.0
_MIN_VARIANCE = 1e-4  # well above the rounding errors of single precision
_MAX_ELIMINATED = 12  # up to this width, many matrices are factored sooner together than by LAPACK
_LOGISTIC_SCALE = 0.8  # tanh(0.8 z) is close to 2 F(z) - 1 for this Student-t, and much quicker


@dataclass(frozen=True, eq=False)
class Students:
    components: Components
    means: Floats
    """Axes: component, column."""
    covariances: Floats
    """The distinct scale matrices."""
    covariance_of: Ints
    """Each component's matrix. Components may share one."""

    @classmethod
    def joined(cls, parts: "list[Students]") -> "Students":
        firsts = np.cumsum([0, *(len(part.covariances) for part in parts)])
        return cls(
            Components.joined([part.components for part in parts]),
            np.concatenate([part.means for part in parts]),
            # Single precision halves a policy file, which must give the same answers.
            np.concatenate([part.covariances for part in parts], dtype=np.float32),
            np.concatenate([p.covariance_of + n for p, n in zip(parts, firsts, strict=False)]),
        )

    def take(self, kept: Bools) -> "Students":
        used, matrix = np.unique(self.covariance_of[kept], return_inverse=True)
        return Students(
            self.components.take(kept), self.means[kept], self.covariances[used], matrix
        )

    def evidence(self, columns: Ints, scores: Floats) -> Floats:
        """The log likelihoods of many rows of scores in these columns. Axes: row, component."""
        if not len(columns):
            return np.zeros((len(scores), len(self.means)))
        block = self.covariances[:, columns[:, None], columns].astype(float)
        whitening, log_scale = _whitening(block)
        pairs = zip(self.means[:, columns], self.covariance_of, strict=True)
        distance = [(((scores - mean) @ whitening[m].T) ** 2).sum(axis=1) for mean, m in pairs]
        logs = student_log_density(np.transpose(distance), len(columns), _DEGREES_OF_FREEDOM)
        return logs - log_scale[self.covariance_of]

    def unconditioned(self) -> "ConditionedStudents":
        count, width = len(self.covariances), self.means.shape[1]
        variances = self.covariances.diagonal(axis1=1, axis2=2)
        factor, distance = np.zeros((count, 0, width), variances.dtype), np.zeros(len(self.means))
        return ConditionedStudents(self, self.means, distance, variances, factor, np.zeros(count))


@dataclass(frozen=True, eq=False)
class ConditionedStudents:
    """The components after some readings. The last three arrays go by scale matrix."""

    prior: Students
    means: Floats
    distance: Floats
    variances: Floats
    factor: Floats
    """F, such that the conditional covariance is the prior one less F'F."""
    log_scale: Floats

    @property
    def evidence(self) -> Floats:
        """Each component's log likelihood, up to a constant."""
        logs = student_log_density(self.distance, self.factor.shape[1], _DEGREES_OF_FREEDOM)
        return logs - self.log_scale[self.prior.covariance_of]

    def after(self, columns: Ints, scores: Floats) -> "ConditionedStudents":
        if not len(columns):
            return self
        matrix = self.prior.covariance_of
        # Unlike indexing, `take` gives the contiguous arrays that a quick product needs.
        explained = self.factor.take(columns, axis=2).mT @ self.factor
        cross = self.prior.covariances.take(columns, axis=1) - explained
        whitening, log_scale = _whitening(cross.take(columns, axis=2))
        offset = (scores - self.means[:, columns]).astype(cross.dtype)
        if len(columns) == 1:  # products of so many tiny matrices would be slow
            rows, residual = whitening * cross, offset * whitening[matrix, 0]
            shift = residual * rows[matrix, 0]
        else:
            rows, residual = whitening @ cross, np.einsum("kij,kj->ki", whitening[matrix], offset)
            shift = (residual[:, None] @ rows[matrix])[:, 0]
        return ConditionedStudents(
            self.prior,
            self.means + shift,
            self.distance + np.vecdot(residual, residual),
            self.variances - np.einsum("mrc,mrc->mc", rows, rows),
            np.concatenate([self.factor, rows], axis=1),
            self.log_scale + log_scale,
        )

    def bin_probabilities(self, chosen: Ints, columns: Ints, edges: Floats) -> Floats:
        """P(bin | component), for the `chosen` components. Axes: component, column, bin."""
        variances = self.variances[self.prior.covariance_of[chosen, None], columns]
        scales = np.sqrt(np.maximum(variances, _MIN_VARIANCE) * self._inflation(chosen)[:, None])
        means = self.means[chosen[:, None], columns].astype(np.float32)
        z = edges.astype(np.float32) - means[:, :, None]
        z *= (_LOGISTIC_SCALE / scales).astype(np.float32)[:, :, None]
        np.tanh(z, out=z)
        return np.asarray((z[:, :, 1:] - z[:, :, :-1]) / 2)

    def simulate(self, chosen: Ints, columns: Ints, sources: Ints, noise: Floats) -> Floats:
        """Draw readings of equally wide measurements, one from each of `sources`.

        `columns` has a row for each measurement, and `sources` index `chosen`. Returns the
        readings' log likelihoods. Axes: measurement, component, reading.
        """
        used, matrix = np.unique(self.prior.covariance_of[chosen], return_inverse=True)
        (count, width), known = columns.shape, self.factor.shape[1]
        factor = np.ascontiguousarray(self.factor[used][:, :, columns].transpose(2, 0, 1, 3))
        rows = columns[:, None, :, None]
        block = self.prior.covariances[used[:, None, None], rows, rows.mT] - factor.mT @ factor
        whitening, log_scale = _whitening(block.reshape(-1, width, width))
        whitening, log_scale = whitening.reshape(block.shape), log_scale.reshape(count, -1, 1)
        scale = np.sqrt(self._inflation(chosen), dtype=np.float32)[:, None]
        means = self.means[chosen[:, None], columns[:, None]].astype(np.float32)
        roots = (block @ whitening.mT)[:, matrix[sources]]
        points = means[:, sources] + scale[sources] * np.einsum("msij,sj->msi", roots, noise)
        white = whitening[:, matrix] @ (np.ascontiguousarray(points.mT)[:, None] - means[..., None])
        freedom, distance = _DEGREES_OF_FREEDOM + known, np.einsum("mkis,mkis->mks", white, white)
        logs = student_log_density(distance / scale**2, width, freedom)
        return np.asarray(logs - log_scale[:, matrix] - width * np.log(scale), float)

    def _inflation(self, chosen: Ints) -> Floats:
        known = self.factor.shape[1]
        return np.asarray(_DEGREES_OF_FREEDOM + self.distance[chosen]) / (
            _DEGREES_OF_FREEDOM + int(known)
        )


def _whitening(covariances: Floats) -> tuple[Floats, Floats]:
    """The inverse of each matrix's Cholesky factor, and that factor's log determinant."""
    count, width, _ = covariances.shape
    if width == 1:
        roots = np.sqrt(np.maximum(covariances, _MIN_VARIANCE))
        return 1 / roots, np.log(roots[:, 0, 0])
    identity = np.eye(width, dtype=covariances.dtype)
    covariances = covariances + _MIN_VARIANCE * identity
    if count < 2 * width or width > _MAX_ELIMINATED:
        roots = np.linalg.cholesky(covariances)
        invert = get_lapack_funcs("trtri", (roots,))
        inverses = np.array([invert(root.T)[0].T for root in roots])
        return inverses, np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
    # Gaussian elimination turns [A, I] into [L', inverse of L], for all the matrices at once.
    rows = np.empty((width, 2 * width, count), covariances.dtype)
    rows[:, :width], rows[:, width:] = covariances.transpose(1, 2, 0), identity[:, :, None]
    for i in range(width):
        changing = slice(i, width + i + 1)
        rows[i, changing] /= np.sqrt(np.maximum(rows[i, i], _MIN_VARIANCE))
        rows[i + 1 :, changing] -= rows[i, i + 1 : width, None] * rows[i, changing]
    inverses = np.ascontiguousarray(rows[:, width:].transpose(2, 0, 1))
    return inverses, -np.log(inverses.diagonal(axis1=1, axis2=2)).sum(axis=1)
