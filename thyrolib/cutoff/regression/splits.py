"""The adjusted step model's likelihood at every split, from few regressions.

Moving a split past one person changes the fit very little. So the model is fitted at one split,
and running sums of that fit's terms give a Newton step to each split that follows, for as long as
the step stays short enough to trust.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from thyrolib.cutoff.regression.laplace import COVARIATE_SD, Floats, Regression, row_terms
from thyrolib.cutoff.sample import Sample

_LONGEST_STEP = 0.15  # log odds
_LARGEST_GAIN = 1.5  # of a step, in log likelihood
_LARGEST_DRIFT = 0.3  # in the log determinant of the covariates' information


class SplitFits(NamedTuple):
    """For each split, the fit with each side's risk uniform and their order free."""

    log_evidence: Floats
    log_odds_ratio: Floats
    variance: Floats  # of the log odds ratio
    positive_log_odds: Floats


def fit_splits(sample: Sample) -> SplitFits:
    """Fit every split of `Sample.splits`, in that order."""
    _, covariates, events, people = (each[..., :: sample.sign] for each in sample.rows())
    # A uniform risk is one more event and non-event on each side, at average covariates.
    covariates = np.pad(covariates, [(0, 0), (1, 1)])
    events, people = np.pad(events, 1, constant_values=1), np.pad(people, 1, constant_values=2)
    design = np.vstack([np.empty((2, events.size)), covariates])
    regression = Regression(design, events, people)
    precision = np.diag([0, 0] + [COVARIATE_SD**-2] * len(covariates))
    negatives = 1 + np.append(0, (sample.tally.events + sample.tally.non_events).cumsum())

    point = np.zeros(len(design))
    point[:2] = np.log(events.sum() / (people - events).sum())
    blocks, first, reach = [], 0, 16
    while first < negatives.size:
        design[0] = np.arange(events.size) < negatives[first]
        design[1] = 1 - design[0]
        at = regression.fit(precision, regression.expand(point), tolerance=0.05).expansion
        gradient, information = at.gradient - precision @ at.point, at.information + precision
        height = float(at.value - at.point @ precision @ at.point / 2)
        ahead = negatives[first : first + reach]
        block, point = _steps(regression, at.point, height, gradient, information, ahead)
        blocks.append(block)
        first, reach = first + block.shape[1], 16 + 3 * block.shape[1]
    fits = np.hstack(blocks)[:, :: sample.sign]
    fits[0] += np.log(2 * np.pi) - len(covariates) * np.log(COVARIATE_SD)
    return SplitFits(*fits)


def _steps(
    regression: Regression,
    point: Floats,
    height: float,
    gradient: Floats,
    information: Floats,
    negatives: np.ndarray,
) -> tuple[Floats, Floats]:
    """The fits that a Newton step from the first of these splits can reach, and the last point."""
    rows = slice(negatives[0], negatives[-1])
    covariates = regression.design[2:, rows]
    log_odds = point[:2, None] + point[2:] @ covariates
    value, residual, weight = row_terms(log_odds, regression.events[rows], regression.people[rows])
    # In these coordinates the covariates' information is the identity, and is easily eliminated.
    whiten = lapack.dtrtri(np.linalg.cholesky(information[2:, 2:]), lower=True)[0]
    white = whiten @ covariates

    def running(changes: Floats) -> Floats:
        sums = np.zeros((*changes.shape[:-1], changes.shape[-1] + 1))
        changes.cumsum(axis=-1, out=sums[..., 1:])
        return sums[..., negatives - negatives[0]]

    # Each person joins the negatives (side 0) and leaves the positives (side 1).
    residual[1] *= -1
    weight[1] *= -1
    side_gradient = gradient[:2, None] + running(residual)
    other_gradient = (whiten @ gradient[2:])[:, None] + running(white * residual.sum(axis=0))
    cross = (information[:2, 2:] @ whiten.T)[..., None] + running(weight[:, None] * white)
    drift = running(weight.sum(axis=0) * (white * white).sum(axis=0))
    own = information.diagonal()[:2, None] + running(weight) - (cross * cross).sum(axis=1)
    shared = (cross[0] * cross[1]).sum(axis=0)
    determinant = own[0] * own[1] - shared * shared
    pull = side_gradient - (cross * other_gradient).sum(axis=1)
    side_step = (own[::-1] * pull + shared * pull[::-1]) / determinant
    gain = ((side_step * pull).sum(axis=0) + (other_gradient * other_gradient).sum(axis=0)) / 2
    other_step = whiten.T @ (other_gradient - (cross * side_step[:, None]).sum(axis=0))

    longest = np.maximum(np.abs(side_step).max(axis=0), np.abs(other_step).max(axis=0))
    too_far = (longest > _LONGEST_STEP) | (gain * longest > _LARGEST_GAIN * _LONGEST_STEP)
    too_far |= (np.abs(drift) > _LARGEST_DRIFT) | (determinant <= 0)
    too_far[0] = False
    kept = slice(np.append(too_far, True).argmax())
    height += np.log(whiten.diagonal()).sum()
    levels = point[:2, None] + side_step[:, kept]
    log_evidence = (height + running(value[0] - value[1]) + gain - drift / 2)[kept]
    block = [
        log_evidence - np.log(determinant[kept]) / 2,
        levels[1] - levels[0],
        ((own.sum(axis=0) - 2 * shared) / determinant)[kept],
        levels[1],
    ]
    return np.array(block), np.append(levels[:, -1], point[2:] + other_step[:, kept][:, -1])
