"""What a report says about a test in words: its cautions, one for each cause, and its notes."""

from collections.abc import Iterable

from thyrolib.cautions import Caution
from thyrolib.report.fitting import companion_note
from thyrolib.report.results import AnalyteResult, GroupResult


def cautions_of(analyte: AnalyteResult) -> list[str]:
    """A line for each cause of doubt about a test's proposal, after the groups that it concerns."""
    by_cause: dict[str, dict[str, list[str]]] = {}
    for result in analyte.decided:
        for caution in filter(None, (result.group.problem, *result.cautions)):
            by_text = by_cause.setdefault(cause_of(caution), {})
            by_text.setdefault(caution, []).append(result.group.name)
    lines = list(analyte.cautions)
    for cause, by_text in by_cause.items():
        (text, names), *others = by_text.items()
        whose = f"{title('; '.join(names))}: " if len(analyte.decided) > 1 else ""
        alike = "; ".join(
            dict.fromkeys(name for _, more in others for name in more if name not in names)
        )
        lines.append(Caution(cause, whose + text + f" Likewise: {alike}." * bool(alike)))
    return lines


def causes_of(analyte: AnalyteResult, result: GroupResult) -> list[str]:
    """The cause of each caution on one group, in a few words."""
    group = result.group
    shared = analyte.cautions if result.proposed else ()
    cautions = [group.problem] if group.problem else shared + result.cautions
    return list(dict.fromkeys(map(cause_of, cautions)))


def cause_of(caution: str) -> str:
    return caution.cause if isinstance(caution, Caution) else "doubtful fit"


def notes_on(analyte: AnalyteResult, results: Iterable[GroupResult]) -> list[str]:
    """Which other tests helped these groups' fits, and what could not be checked."""
    groups = [result.group for result in results]
    notes = [
        f"{title(group.name)}: {note}" if len(groups) > 1 else note
        for group in groups
        if group.fit and (note := companion_note(group.fit))
    ]
    return notes + unchecked(analyte)


def moved_by_companions(analyte: AnalyteResult) -> str:
    """One note for all the proposed groups whose limits other tests moved noticeably, or ""."""
    groups = [result.group for result in analyte.decided if result.moved_by_companions]
    if not (groups and (fit := groups[0].fit)):
        return ""
    whose = f"{title(groups[0].name)}: " if len(analyte.decided) > 1 else ""
    alike = "; ".join(group.name for group in groups[1:])
    return whose + companion_note(fit) + f" Likewise: {alike}." * bool(alike)


def unchecked(analyte: AnalyteResult) -> list[str]:
    """What the results could not settle about a test's drift and its unused columns."""
    drift = analyte.drift.note if analyte.drift else ""
    return [note for note in (drift, analyte.taken_for_disease) if note]


def reading_notes(analyte: AnalyteResult) -> list[str]:
    """What was done about a test's censored results, texts and units, in sentences."""
    notes = []
    if censored := analyte.population.n_censored:
        notes.append(f"Censored results, which are kept: {censored:,}.")
    if analyte.texts:
        notes.append(f"Text: {', '.join(f'“{text}” {n:,}' for text, n in analyte.texts.items())}.")
    return [*notes, *analyte.notes]


def title(name: str) -> str:
    """A group's name at the start of a line. A user's text in it keeps its letter case."""
    return name[:1].upper() + name[1:]
