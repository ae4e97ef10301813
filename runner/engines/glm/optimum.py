"""A fitted generalised linear model, and what it tells of its neighbours before they are fitted."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, lapack

from ...core.arrays import Bools, Floats, Ints
from . import bounds
from .likelihoods import Likelihood
from .newton import SETTLED, Borrowed, Newton, Solutions, invertible

# On an orthonormal basis, less curvature than this in some direction means separation.
_FLAT = 1e-8
# A smaller model keeps the information and the columns of a larger one while its predictor is
# within this reach, and while it has this share of the columns.
_KEPT_REACH, _KEPT_COLUMNS = 0.12, 0.8
# A shorter step gives a lower floor, but is less likely to overshoot.
_STEP_LENGTHS = (1 / 2, 1 / 8, 1 / 64)
# Curvature that a first guess gives to flat directions. It affects only how soon fits converge.
_STIFFNESS = 1e-5

_Factors = tuple[Floats, Ints]


class Outlook(NamedTuple):
    """Neighbouring models, as one Newton step sees them."""

    # Where the step lands: (models, outputs, columns).
    coefficients: Floats
    # The score statistic for added columns, and Wald's for removed ones.
    statistic: Floats
    # What each model's deviance cannot go below, known without a pass over the rows.
    floor: Floats
    # The information's rows for any added columns: against the old ones, then against themselves.
    border: Floats


class Optimum:
    def __init__(
        self, likelihood: Likelihood, basis: Floats, guess: Floats | None, tolerance: float
    ):
        """Fit any intercept and a centred, orthonormal `basis`. `guess` is a linear predictor."""
        base = with_constant(likelihood, basis)
        self.newton, self._likelihood = Newton(likelihood, base, tolerance), likelihood
        self._tolerance, self.ran_off = tolerance, False
        # No step changes a row's predictor by more than this times the step's length.
        self._longest_row = float(np.sqrt(np.einsum("ij,ij->j", base, base).max()))
        start = null_start(self.newton)
        self._move_to(start if guess is None else guess @ base.T)
        self.converged = self.deviance == 0
        if np.isfinite(self.deviance):
            # Usually the race has fitted this model already.
            self._measure()
            score = self.newton.score(self._residual)[0]
            self.converged |= bool(_solve(self._factors, score) @ score < SETTLED * likelihood.unit)
        if not self.converged:
            fits = self.newton.fit(
                start,
                guess=self.coefficients[None],
                settled=lambda _, deviance, __: deviance < likelihood.separating,
            )
            self._move_to(fits.coefficients[0])
            self._measure()
            self.ran_off = bool(fits.ran_off[0])
            self.converged = self.deviance == 0 or bool(fits.converged[0])

    def narrowed(self, axes: Floats, coefficients: Floats) -> Optimum | Floats:
        """The optimum of a smaller model, which keeps this one's columns and information.

        `axes` has its basis, and `coefficients` its converged fit, in this model's coordinates.
        If the two models are too far apart for that, the answer is its linear predictor.
        """
        newton, likelihood = self.newton, self._likelihood
        predictor = newton.predictor(coefficients[None])
        reach = likelihood.reach(predictor - self._measured_at)
        if self.separated or reach > _KEPT_REACH or len(axes) <= _KEPT_COLUMNS * len(newton.stored):
            return np.asarray(predictor[0])
        axes = block_diag(np.eye(int(likelihood.has_intercept)), axes)
        smaller, every = copy.copy(self), np.kron(np.eye(likelihood.outputs), axes)
        through = axes if newton.axes is None else axes @ newton.axes
        smaller.newton = Newton(likelihood, newton.stored, self._tolerance, through)
        smaller._move_to(coefficients @ axes.T, predictor)
        smaller.curvature, smaller._drift = self.curvature, bounds.drift(reach)
        smaller._take(every @ self.information @ every.T)
        return smaller

    def _move_to(self, coefficients: Floats, predictor: Floats | None = None) -> None:
        self.coefficients = coefficients
        self.predictor = (
            self.newton.predictor(coefficients[None]) if predictor is None else predictor
        )
        deviance, self._residual, self.curvature = self._likelihood.evaluate(self.predictor)
        self.deviance = float(limiting(self._likelihood, deviance)[0])

    def _measure(self) -> None:
        self._measured_at, self._drift = self.predictor, np.ones(1)
        self._take(self.newton.information(self.curvature)[0])

    def _take(self, information: Floats) -> None:
        self.information = information
        self._factors = _factorise(invertible(information, self._likelihood.unit))

    @cached_property
    def separated(self) -> bool:
        """Whether some estimate could run off to infinity at no cost."""
        ended = self.deviance < self._likelihood.separating or self.ran_off
        return bool(ended or _is_flat(self._likelihood, self.information))

    def lent(self, borders: Floats, statistics: Floats) -> Borrowed | None:
        """The information for neighbours with these parts of an `Outlook`, if it can serve."""
        if self.separated:
            return None
        (n_models, _, size), (outputs, width) = borders.shape, self.coefficients.shape
        information, old = np.empty((n_models, size, size)), outputs * width
        information[:, :old, :old], information[:, old:] = self.information, borders
        if size > old:
            information[:, :old, old:] = borders[:, :, :old].mT
            # Newton's method has each output's coefficients together.
            parts = (
                np.arange(old).reshape(outputs, width),
                np.arange(old, size).reshape(outputs, -1),
            )
            order = np.hstack(parts).ravel()
            information = information[:, order[:, None], order] if outputs > 1 else information
        return Borrowed(self._measured_at, information, statistics)

    def with_columns(self, extra: Floats, peaks: Floats) -> Outlook:
        """`extra` is (models, columns, rows), and `peaks` has each column's largest size."""
        likelihood, (outputs, width) = self._likelihood, self.coefficients.shape
        n_models, n_columns, n_rows = extra.shape
        cross = likelihood.products(self.curvature, extra, self.newton.base[None])
        parts = (extra[part] for part in self.newton.batches(n_models))
        own = np.concatenate([likelihood.products(self.curvature, part, part) for part in parts])
        score = (extra.reshape(-1, n_rows) @ self._residual[0].T).reshape(n_models, -1, outputs)
        score = score.mT.reshape(n_models, -1, 1)
        slopes = _solve(self._factors, cross)
        new = np.linalg.solve(invertible(own - slopes @ cross.mT, likelihood.unit), score)
        statistic = (new * score).sum(axis=(1, 2))
        old = -(new * slopes).sum(axis=1).reshape(n_models, outputs, width)
        new = new.reshape(n_models, outputs, n_columns)
        reach = self._most_reach(old, np.vecdot(np.abs(new), peaks[:, None]))
        floor = bounds.after_gain(likelihood, self.deviance, statistic, reach, self._drift)
        landing = np.concatenate([self.coefficients + old, new], axis=2)
        return Outlook(landing, statistic, floor * self._has_floors, np.dstack([cross, own]))

    def without(self, directions: Floats) -> Outlook:
        """`directions` is (models, how many, columns): along them the coefficients become 0."""
        contrast = self._contrast(directions)
        step, statistic = self._step_to_zero(contrast, self._factors)
        reach = self._most_reach(step)
        floor = bounds.after_loss(self._likelihood, self.deviance, statistic, reach, self._drift)
        if self.separated:
            # Flat directions cost this step nothing, so it may throw separated rows anywhere.
            stiff = self._step_to_zero(contrast, self._stiffened)[0]
            plain, calm = (
                self._likelihood.evaluate(self.predictor + self.newton.predictor(each))[0]
                for each in (step, stiff)
            )
            step[calm < plain] = stiff[calm < plain]
        border = np.empty((len(step), 0, self.coefficients.size))
        return Outlook(self.coefficients + step, statistic, floor * self._has_floors, border)

    def floors_with(self, extra: Floats, landing: Floats, statistic: Floats) -> Floats:
        """Higher floors than an outlook's, from what its steps do to each row."""
        change = self.newton.predictor(landing, extra) - self.predictor
        at = np.array([self.deviance]), self._residual, self.curvature
        floors = bounds.after_step(self._likelihood, *at, statistic, change, self._drift)
        return floors * self._has_floors

    def floors_without(self, directions: Floats) -> Floats:
        """Higher floors than an outlook's, from what its steps do to each row."""
        likelihood = self._likelihood
        step, statistic = self._step_to_zero(self._contrast(directions), self._factors)
        reach = likelihood.reach(change := self.newton.predictor(step))
        floors = bounds.after_loss(likelihood, self.deviance, statistic, reach, self._drift)
        far = np.flatnonzero((reach > 2) & (self._drift == 1))
        for length in _STEP_LENGTHS if len(far) else ():
            bound = self.deviance + 2 * length * (1 - length) * statistic[far]
            moved = self._residual, self.curvature, length * change[far]
            floors[far] = np.maximum(floors[far], bounds.checked(likelihood, bound, *moved))
        return floors * self._has_floors

    @property
    def _has_floors(self) -> bool:
        # The bounds take the score to be zero here.
        return self.converged and self.deviance > 0

    def _most_reach(self, step: Floats, more: Floats | float = 0.0) -> Floats:
        changes = self._longest_row * np.linalg.norm(step, axis=2) + more
        return np.asarray(self._likelihood.spread * changes.max(axis=1))

    def _contrast(self, directions: Floats) -> Floats:
        outputs = self._likelihood.outputs
        return directions if outputs == 1 else np.asarray(np.kron(np.eye(outputs), directions))

    def _step_to_zero(self, contrast: Floats, factors: _Factors) -> tuple[Floats, Floats]:
        """The cheapest step by some information, and what it costs: Wald's statistic."""
        estimate = (contrast @ self.coefficients.ravel())[:, :, None]
        slopes = _solve(factors, contrast)
        pull = np.linalg.solve(slopes @ contrast.transpose(0, 2, 1), estimate)
        step = -(pull * slopes).sum(axis=1).reshape(-1, *self.coefficients.shape)
        return step, (pull * estimate).sum(axis=(1, 2))

    @cached_property
    def _stiffened(self) -> _Factors:
        stiffness = _STIFFNESS * self._likelihood.unit * np.eye(self.coefficients.size)
        return _factorise(self.information + stiffness)


def _factorise(information: Floats) -> _Factors:
    if not len(information):
        return information, np.empty(0, dtype=np.intp)
    packed, pivots, _ = lapack.dgetrf(information)
    return packed, pivots


def _solve(factors: _Factors, rows: Floats) -> Floats:
    """Each vector on the last axis, divided by the information."""
    if not rows.size:
        return rows
    solved = lapack.dgetrs(*factors, rows.reshape(-1, rows.shape[-1]).T)[0]
    return np.asarray(solved.T.reshape(rows.shape))


def limiting(likelihood: Likelihood, deviance: Floats) -> Floats:
    """The deviance that fits tend to, which is 0 once they separate the classes completely."""
    return np.where(deviance < likelihood.separating, 0, deviance)


def separated(likelihood: Likelihood, fits: Solutions) -> Bools:
    """Whether each fit's estimates could run off to infinity at no cost."""
    ended = (fits.deviance < likelihood.separating) | fits.ran_off
    return ended | _is_flat(likelihood, fits.information)


def _is_flat(likelihood: Likelihood, information: Floats) -> Bools:
    return np.asarray((np.linalg.eigvalsh(information) < _FLAT * likelihood.unit).any(axis=-1))


def with_constant(likelihood: Likelihood, basis: Floats, n_rows: int | None = None) -> Floats:
    """A basis under the intercept's column, if there is one, which has length 1 on `n_rows`."""
    constant = np.full(basis.shape[1], (n_rows or basis.shape[1]) ** -0.5)
    return np.vstack([constant, basis]) if likelihood.has_intercept else basis


def null_start(newton: Newton) -> Floats:
    """The fit without features."""
    start = np.zeros((newton.likelihood.outputs, newton.width))
    if newton.likelihood.has_intercept:
        start[:, 0] = newton.likelihood.null * newton.n_rows**0.5
    return start
