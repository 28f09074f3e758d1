"""The step model in PyMC. Only this module uses PyMC and ArviZ, and it loads them on demand."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike, NDArray

from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import ExactPosterior, exact_posterior
from thyrolib.cutoff.bayes.posterior import StepPosterior
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.metrics import tails
from thyrolib.options import require_choice, require_count
from thyrolib.pymc_setup import prepare_pymc
from thyrolib.seeds import library_seed

if TYPE_CHECKING:
    import pymc as pm

_RUN_LENGTHS = [2500, 10_000, 40_000]
_HIGHEST_R_HAT, _LOWEST_ESS = 1.01, 400
_HIGHEST_SCALED_DISTANCE = 2.5  # Kolmogorov's statistic; independent draws pass it 1 in 100,000


@dataclass(frozen=True, eq=False, repr=False)
class SampledPosterior:
    """What `sample_posterior` returns. Printing it gives the summary, cautions and verdict.

    Attributes
    ----------
    trace
        What ``pymc.sample`` returned, for use with ArviZ.
    exact
        The `ExactPosterior` or `AdjustedPosterior` of the same data and prior.
    """

    trace: Any
    exact: StepPosterior

    @property
    def parameters(self) -> list[str]:
        """The names of the variables that are checked against `exact`."""
        return list(self.exact.distributions)

    def draws(self, parameter: str) -> NDArray[np.float64]:
        """The draws of a variable, such as ``"cutoff"`` or ``"p1"``, one row for each chain."""
        return self.trace.posterior[parameter].to_numpy()

    @property
    def sample(self) -> Sample:
        """The rows used. ``sample.dropped`` counts those with a missing value."""
        return self.exact.sample

    @property
    def cutoff(self) -> float:
        """The cutoff's posterior mean. Read `converged` and `evidence` before using it."""
        return float(self.draws("cutoff").mean())

    @property
    def evidence(self) -> Evidence:
        """Whether the data support a cutoff at all."""
        return self.exact.evidence

    @property
    def converged(self) -> bool:
        """Whether each parameter has R-hat ≤ 1.01, ESS ≥ 400 and the exact posterior's shape.

        The last test catches chains that agree with each other but all miss the same mode.
        """
        return not self._faults

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences on a run that has not converged, or a prior that the data contradict."""
        if self.converged:
            return self.exact.cautions
        failure = (
            f"The run has not converged: {'; '.join(self._faults)}. "
            "Do not use its figures: draw more with the slice sampler, or use exact_posterior."
        )
        return (failure, *self.exact.cautions)

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """As `ExactPosterior.summary`, with ``r_hat``, ``ess``, ``mcse`` and ``converged``.

        R-hat is rank-normalised and split, ESS is the bulk one, and MCSE is that of the mean.
        """
        rows = [[d.mean(), *np.quantile(d, tails(level))] for d in map(self.draws, self.parameters)]
        table = pd.DataFrame(rows, index=self.parameters, columns=["mean", "low", "high"])
        return table.join(self._diagnostics).assign(converged=self.converged)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        with _quiet():
            import arviz as az

            measures = {"r_hat": az.rhat, "ess": az.ess, "mcse": az.mcse}
            results = {
                name: f(self.trace, var_names=self.parameters) for name, f in measures.items()
            }
        columns = {
            name: [float(each[p]) for p in self.parameters] for name, each in results.items()
        }
        return pd.DataFrame(columns, index=self.parameters)

    @cached_property
    def _faults(self) -> list[str]:
        from scipy import stats

        r_hat, ess = self._diagnostics["r_hat"], self._diagnostics["ess"]
        faults = []
        if not (r_hat <= _HIGHEST_R_HAT).all():
            faults.append(f"R-hat reaches {r_hat.max(skipna=False):.3f} (limit {_HIGHEST_R_HAT})")
        if not (ess >= _LOWEST_ESS).all():
            faults.append(f"ESS falls to {ess.min(skipna=False):.0f} (at least {_LOWEST_ESS})")
        for name, exact in self.exact.distributions.items():
            distance = stats.ks_1samp(self.draws(name).ravel(), exact.cdf, method="asymp").statistic
            if distance * np.sqrt(ess[name]) > _HIGHEST_SCALED_DISTANCE:
                faults.append(f"the draws of {name} differ from the exact posterior")
        return faults

    def __repr__(self) -> str:
        parts = [self.sample, self.summary().to_string(), *self.cautions, self.evidence.verdict]
        return "\n".join(map(str, parts))


def sample_posterior(
    marker: ArrayLike,
    outcome: ArrayLike,
    *,
    prior: Prior | None = None,
    direction: Direction = "high",
    draws: int | None = None,
    tune: int = 250,
    chains: int = 4,
    seed: int = 0,
) -> SampledPosterior:
    """The step model's posterior, by slice sampling in PyMC.

    Parameters
    ----------
    marker, outcome, prior, direction
        As for `exact_posterior`.
    draws, tune, chains
        Draws kept and burn-in draws in each chain, and the number of chains, which run in turn on
        one core. By default a run of 2,500 draws that has not converged is repeated with 10,000,
        then 40,000. The run of Rahmati 2023 is ``draws=50_000, tune=10_000, chains=2``.
    seed
        The same seed gives the same draws.
    """
    exact = exact_posterior(marker, outcome, prior=prior, direction=direction)
    model = step_model(exact)
    for length in _RUN_LENGTHS if draws is None else [draws]:
        fit = sample_model(model, exact, draws=length, tune=tune, chains=chains, seed=seed)
        if fit.converged:
            break
    return fit


def step_model(exact: ExactPosterior) -> "pm.Model":
    """The PyMC model of the data and prior behind ``exact``, as `sample_posterior` builds it.

    It is the paper's model in coordinates that mix well. The cutoff is a quantile of its prior.
    Each risk is an offset from the log odds observed on its side of the cutoff, so the risks follow
    when the cutoff jumps between modes. The likelihood looks up the cutoff's 2 × 2 table, so its
    cost does not grow with the rows.
    """
    with _quiet():
        import pymc as pm
        import pytensor.tensor as pt

    prior, splits = exact.prior.distribution, exact.sample.splits()
    # The added ones are the Jacobian of the log odds, p (1 - p).
    events, non_events = splits[0::2] + 1.0, splits[1::2] + 1.0
    centres = np.log(events / non_events)
    pooled = np.log(events.sum(axis=0) / non_events.sum(axis=0))
    centres = np.where(centres[0] < centres[1], centres, pooled)
    # Three standard errors, so that a slice of width 1 spans most of the posterior.
    scales = 3 * np.sqrt(1 / events + 1 / non_events)
    lookup = np.concatenate([events, non_events, centres, scales]).T.copy()
    with pm.Model() as model:
        quantile = pm.Uniform("quantile", 0, 1, default_transform=None)
        offsets = pm.Flat("offsets", shape=2, initval=np.array([-0.5, 0.5]))
        pm.Deterministic("cutoff", pt.interp(quantile, prior.cdf(prior.edges), prior.edges))
        split = pt.searchsorted(prior.cdf(exact.sample.values), quantile, side="right")
        row = pt.constant(lookup)[split]
        log_odds, log_density = [], 0
        for side, name in enumerate(["p1", "p2"]):
            with_event, without, centre, scale = (row[side + 2 * k] for k in range(4))
            log_odds.append(u := centre + scale * offsets[side])
            pm.Deterministic(name, pt.sigmoid(u))
            log_density += pt.log(scale) - with_event * pt.softplus(-u) - without * pt.softplus(u)
        # The risks' prior density is 1 / p2 where p1 < p2.
        log_prior = pt.switch(log_odds[0] < log_odds[1], pt.softplus(-log_odds[1]), -np.inf)
        pm.Potential("risks", log_density + log_prior)
    return model


def sample_model(
    model: "pm.Model",
    exact: StepPosterior,
    *,
    sampler: Literal["slice", "nuts"] = "slice",
    draws: int = 2500,
    tune: int = 250,
    chains: int = 4,
    seed: int = 0,
) -> SampledPosterior:
    """Sample your own PyMC version of the step model, and check the run against ``exact``.

    The model must name its variables ``cutoff``, ``p1`` and ``p2`` or, if ``exact`` is an
    `AdjustedPosterior`, ``cutoff`` and ``log_odds_ratio``. ``sampler="nuts"`` is PyMC's own choice,
    which fails on this model. Other options are as for `sample_posterior`.
    """
    require_count(draws, 10, "draws")
    require_count(tune, 0, "tune")
    require_count(chains, 2, "chains")
    require_choice(sampler, ["slice", "nuts"], "sampler")
    # Tuning narrows the slice until it cannot reach another mode, so burn-in is just dropped.
    tuned = tune if sampler == "nuts" else 0
    unset = [rv.name for rv, start in model.rvs_to_initial_values.items() if start is None]

    def run() -> Any:
        import pymc as pm

        return pm.sample(
            draws + tune - tuned,
            tune=tuned,
            chains=chains,
            cores=1,  # Binder reports its host's cores, but gives one
            step=pm.Slice(blocked=True, tune=False) if sampler == "slice" else pm.NUTS(),
            initvals=dict.fromkeys(unset, "prior"),  # R-hat needs chains that start apart
            random_seed=library_seed(seed),
            progressbar=False,
            compute_convergence_checks=False,
        )

    with _quiet(), model:
        trace = _compiled(run).isel(draw=slice(-draws, None))
    for group in (trace.posterior, trace.sample_stats):
        group.coords["draw"] = np.arange(draws)  # ArviZ 1 counts lags by these labels
    return SampledPosterior(trace, exact)


def plot_diagnostics(
    fit: SampledPosterior, *, kind: Literal["trace", "rank", "autocorrelation"] = "trace"
) -> Figure:
    """ArviZ's trace, rank or autocorrelation plot of the parameters, as a new figure."""
    with _quiet():
        import arviz as az

        plots: dict[str, Any] = {
            "trace": az.plot_trace,
            "rank": az.plot_rank,
            "autocorrelation": az.plot_autocorr,
        }
        require_choice(kind, plots, "kind")
        plots[kind](fit.trace, var_names=fit.parameters)
    # ArviZ sizes its figures and their text for a wide screen.
    figure = plt.gcf()
    rows = len({round(ax.get_position().y0, 2) for ax in figure.axes})
    figure.set_size_inches(7, 1 + 1.3 * rows)
    figure.set_layout_engine("constrained")
    for ax in figure.axes:
        ax.tick_params(labelsize=8)
    for text in figure.findobj(Text):
        text.set(text=text.get_text().replace("\n", ", chain "), size=9)
    return figure


def _compiled(run: Callable[[], Any]) -> Any:
    """Call ``run`` with the quickest way of compiling that suits the machine and the model.

    PyMC 5 would call the C++ compiler for each operation, or without one interpret the model.
    """
    from pytensor import config
    from pytensor.compile.mode import Mode

    if not config.cxx:
        with config.change_flags(mode="NUMBA"):
            return run()
    whole_graphs = Mode(linker="c", optimizer="fast_run")
    with suppress(NotImplementedError), config.change_flags(mode=whole_graphs):
        return run()
    return run()  # an operation has no C code


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back logs and warnings, which carry local paths. The result reports on the run."""
    prepare_pymc()
    was_disabled_from = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(was_disabled_from)
