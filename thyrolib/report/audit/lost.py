"""Results that were lost as text, blanks or placeholders, or that lost their signs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.cautions import Caution
from thyrolib.censoring import ABOVE, BELOW, MEASURED
from thyrolib.intervals import IntervalFit
from thyrolib.reading import Analyte, Export
from thyrolib.reading.cells import tally
from thyrolib.reading.export.layout import is_long
from thyrolib.reading.export.meanings import EMPTY
from thyrolib.report.audit.levels import FEWEST_ROWS, Positions, file_rows, levels_of, sampled
from thyrolib.report.audit.shape import CUT, beyond_chance, crowding, unrounded
from thyrolib.spelling import plain_digits
from thyrolib.vocabulary import VOCABULARY, entries

_ENOUGH = 0.025  # as many as lie beyond a limit
_TOO_MANY = 0.2
_FAILURE = re.compile("|".join(entries(VOCABULARY["cells"]["failures"])), re.IGNORECASE)
_LONE_NUMBER = re.compile(r"\D*(\d+(?:[.,]\d+)?)\D*")
_MOST_TEXTS_READ = 200


def lost_results(
    export: Export,
    analyte: Analyte,
    fits: Sequence[IntervalFit],
    eligible: NDArray[np.bool_],
    columns: Sequence[str],
) -> list[Caution]:
    """A caution if enough rows are lost, and there is a sign that they were not lost at random."""
    missing = np.flatnonzero(eligible & (analyte.lost.codes >= 0))
    if len(missing) < FEWEST_ROWS / 2:
        return []
    measured = np.flatnonzero(eligible & np.isfinite(analyte.values))
    enough = max(_ENOUGH * (len(missing) + len(measured)), FEWEST_ROWS / 2)
    lost = analyte.lost[missing]
    texts = {text: n for text, n in tally(lost).items() if not _FAILURE.search(text)}
    blank = missing[np.asarray(lost == "")]
    patients = export.table.patients[analyte.rows]

    if (n := sum(texts.values())) >= enough:
        shown = privacy.shown(lost, patients[missing])
        example = next((text for text in texts if text in shown), "TEXT")
        doubt = _cut_off(analyte, measured, beyond_chance(len(measured), errors=2.7))
        if not doubt and _limits_among(texts, fits) >= enough:
            doubt = "They seem to be limits of measurement"
        if not doubt and n >= _TOO_MANY * (n + len(measured)):
            doubt = "That is enough to move a limit"
        if doubt:
            held = f"hold {privacy.quoted(texts, shown, 3)} in place of a result"
            if (commonest := next(iter(texts))) not in shown:  # the user needs a way to find it
                row = file_rows(analyte, missing[np.asarray(lost == commonest)])[0]
                held += f" (see data row {row + 1:,})"
            return [_caution(n, held, doubt, _say_what(example))]
    if len(blank) < enough:
        return []
    some, others = sampled(blank), sampled(measured)
    for heading in columns:
        there, elsewhere = (_texts(export, analyte, heading, rows) for rows in (some, others))
        own = {text: n for text, n in there.items() if elsewhere.get(text, 0) < n / 20}
        if _limits_among(own, fits) * len(blank) / len(some) >= enough:
            remedy = (
                f'Read it with columns (--column "comment={heading}") or, if it is not written '
                f'like <9, give the limit with means (--means "{EMPTY}=<LIMIT").'
            )
            doubt = f"The column “{heading}” seems to give limits of measurement for them"
            return [_caution(len(blank), "are empty", doubt, remedy)]
    # In a wide export, most empty cells are tests that nobody ordered.
    most = beyond_chance(len(measured)) if is_long(export.columns) else CUT
    if doubt := _cut_off(analyte, measured, most):
        if telling := [h for h in columns if _marks(export, analyte, h, some, others)]:
            doubt += f"; the column “{telling[0]}” may say why"
        return [_caution(len(blank), "are empty", doubt, _say_what(EMPTY))]
    return []


def lost_signs(
    export: Export,
    analyte: Analyte,
    groups: Sequence[tuple[Positions, IntervalFit]],
    columns: Sequence[str],
) -> dict[str, Caution]:
    """By column, a caution if one of its codes marks results that pile up at the range's end."""
    rows = sampled(np.sort(np.concatenate([positions for positions, _ in groups])))
    values, measured = analyte.values[rows], analyte.censoring[rows] == MEASURED
    enough = max(_ENOUGH * len(rows), FEWEST_ROWS)
    counts = pd.Series(values[measured]).value_counts()
    low, high = np.quantile(values, [0.01, 0.99])
    ends = counts.index[(counts >= enough) & ((counts.index <= low) | (counts.index >= high))]
    if len(counts) < 10 or not len(ends):
        return {}
    found, in_file = {}, file_rows(analyte, rows)
    at_an_end = measured & np.isin(values, ends)
    for heading in [*filter(None, [export.columns.get("qualifier")]), *columns]:
        for levels in levels_of(export, heading, in_file):
            total, piled = (
                np.bincount(levels.labels[some], minlength=levels.sets.shape[1]) @ levels.sets.T
                for some in (measured, at_an_end)
            )
            marks = (piled >= enough) & (piled >= 0.9 * total) & (np.array(levels.texts) != "")
            for which in np.flatnonzero(marks)[:1]:
                marked = at_an_end & levels.sets[which][levels.labels]
                code = levels.describe(which, export.table.patients[in_file])
                sign = "<" if np.median(values[marked]) <= low else ">"
                found[heading] = Caution(
                    "lost signs",
                    f"Where the column “{heading}” is {code}, the results pile up at the end of "
                    f"their range, so it seems to mean {sign}. They were fitted as measured. Say "
                    f'so with columns and means (--column "qualifier={heading}" --means '
                    f'"{code.strip("“”") if code[0] == "“" else "CODE"}={sign}").',
                )
    return found


def _caution(n: int, held: str, doubt: str, remedy: str) -> Caution:
    return Caution("lost results", f"{n:,} rows {held}, and were left out. {doubt}. {remedy}")


def _say_what(text: str) -> str:
    return (
        f'Say what they stand for with means (--means "{text}=<LIMIT", or "{text}=" for no result).'
    )


def _cut_off(analyte: Analyte, measured: Positions, most: float) -> str:
    """Say so if the results end abruptly on a side where none are censored."""
    rows = sampled(measured)
    values, censoring = analyte.values[rows], analyte.censoring[rows]
    scores = np.log(unrounded(values, analyte.steps_at(rows)) + 1e-300)
    for side, end in ((BELOW, "low"), (ABOVE, "high")):
        if np.mean(censoring == side) < 0.005 and crowding(scores, side) < most:
            return f"The other results stop abruptly at the {end} end, so these may lie beyond it"
    return ""


def _limits_among(texts: dict[str, int], fits: Sequence[IntervalFit]) -> int:
    """How many rows have a text with words or signs and one number within the healthy range."""
    total = 0
    for text, count in list(texts.items())[:_MOST_TEXTS_READ]:
        if (found := _LONE_NUMBER.fullmatch(plain_digits(text))) and found[1] != found[0]:
            number = float(found[1].replace(",", "."))
            total += count * any(abs(fit.z_score(number)) < 3 for fit in fits)
    return total


def _texts(export: Export, analyte: Analyte, heading: str, rows: Positions) -> dict[str, int]:
    return tally(export.table.take(file_rows(analyte, rows), [heading]).categories(heading))


def _marks(
    export: Export, analyte: Analyte, heading: str, blank: Positions, measured: Positions
) -> bool:
    """Whether one text of the column is on most blank rows, and on hardly any other."""
    text, n = next(iter(_texts(export, analyte, heading, blank).items()), ("", 0))
    return n > len(blank) / 2 and _texts(export, analyte, heading, measured).get(text, 0) < n / 20
