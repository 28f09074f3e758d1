"""Tables for reading: the participants, and several results side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from thyrolib.cutoff.bayes.exact import ExactPosterior
from thyrolib.cutoff.classical import ClassicalCutoff
from thyrolib.formatting import number, with_interval

_FINDINGS = {
    "step": "A step",
    "smooth": "A smooth risk",
    "unclear": "A step or a smooth risk",
    "opposite": "The other direction",
    "none": "No clear association",
}


def with_intervals(summary: pd.DataFrame, *, digits: int = 3) -> pd.Series:
    """Write each row of a summary as "estimate (low to high)"."""
    rows = summary.iloc[:, :3].to_numpy()
    texts = [
        with_interval(estimate, low, high, digits, between=" to ") for estimate, low, high in rows
    ]
    return pd.Series(texts, summary.index, name="Estimate (95% interval)")


def compare(fits: Mapping[str, ExactPosterior | ClassicalCutoff]) -> pd.DataFrame:
    """One row of text for each named result, with 95% intervals and what the data support.

    Use it for methods, subgroups or priors. Youden and PSI cutoffs are bootstrapped.
    """
    rows = {}
    for name, fit in fits.items():
        if isinstance(fit, ExactPosterior):
            cutoff, p1, p2 = fit.summary().to_numpy()
        else:
            cutoff, npv, p2 = fit.confidence_interval().table.loc[["cutoff", "npv", "ppv"]].values
            p1 = 1 - npv[[0, 2, 1]]
        rows[name] = [
            fit.sample.marker.size,
            *with_intervals(pd.DataFrame([cutoff])),
            *with_intervals(pd.DataFrame([p2, p1]), digits=2),
            _FINDINGS[fit.evidence.finding],
        ]
    columns = ["People", "Cutoff", "PPV", "1 − NPV", "The data show"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def describe(groups: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Table 1: one column of text for each named group, one row for each of its variables.

    A 0/1 variable is given as n (%). Any other is given as mean ± SD if the first group passes a
    Kolmogorov-Smirnov test of normality at 5%, and otherwise as median (quartiles). The test has
    Lilliefors's correction, since the mean and SD come from the same data. Missing values are left
    out.
    """
    from statsmodels.stats.diagnostic import lilliefors

    rows = {}
    for name, reference in next(iter(groups.values())).astype(float).items():
        known = reference.dropna()
        columns = [group[name].dropna().astype(float) for group in groups.values()]
        if known.isin([0, 1]).all():
            texts = [f"{c.sum():.0f} ({100 * c.mean():.1f})" if len(c) else "–" for c in columns]
            rows[f"{name}, n (%)"] = [*texts, "–"]
            continue
        p = lilliefors(known)[1] if known.nunique() > 3 else np.nan
        # The test's table of p-values ends at 0.001.
        check = "≤ 0.001" if p < 0.00101 else number(p, 2)
        if p >= 0.05:
            texts = [f"{number(c.mean())} ± {number(c.std(), 2)}" for c in columns]
            rows[f"{name}, mean ± SD"] = [*texts, check]
        else:
            quartiles = pd.DataFrame([c.quantile([0.5, 0.25, 0.75]) for c in columns])
            rows[f"{name}, median (quartiles)"] = [*with_intervals(quartiles), check]
    headings = [f"{name} (n = {len(group):,})" for name, group in groups.items()]
    return pd.DataFrame.from_dict(rows, orient="index", columns=[*headings, "Normality, p"])
