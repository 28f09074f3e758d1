"""The one list of thyroid drugs, matched by stems so that spelling and language hardly matter."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.columns import as_column
from thyrolib.sounds import by_sound

HYPER, HYPO, EITHER = "hyperthyroid", "hypothyroid", "either"

# Patterns pass through `by_sound` too, so "thyrox" also finds "tiroksin" and "тироксин".
THYROID = r"(?:(?<!para)(?<!para )thyre?o[ie]d|(?<!neben)schilddr|(?<![旁副])甲[状狀]腺(?!旁))"
_STEMS = {
    ("levothyroxine", HYPO): (
        r"thyrox|levothyr|(?:el|syn|levo|eu|le)throx|throid\b|\boroxin|levaxin|levoxyl|tirosint|"
        r"thyr[ae]x\b|thyradin|thyronorm|thyrofix|thyronajod|elthyron|eferox|ermeza|thyquid|"
        r"\blevo t\b|\b(?:l ?)?t4\b|h03a0?1|チロキシン|チラー[ヂジ]ン|(?<![旁副促])甲[状狀]腺素|"
        r"优甲乐|雷替斯|티록신|[씬신]지로이드|[ثت][يی]رو[كک]س"
    ),
    ("liothyronine", HYPO): (
        r"thyronin|thyronamin|liothyr|tertrox|cy[tn]omel|triostat|\bthybon|(?:^|\bl ?)t3\b|"
        r"チロニン|チロナミン|碘塞罗宁|티로닌"
    ),
    ("liotrix", HYPO): r"liotrix|thyrolar|(?:novo|eu)thyral|prothyrid",
    ("thyroid hormone", HYPO): (
        rf"(?:desic|dried|armou?r|\bnp\b|natur|porcin|erfa|extract|hormon)\w* (?:\w+ )?{THYROID}"
        rf"|(?<!anti)(?<!anti ){THYROID}\w* ?(?:desic|extract|hormon|usp|\d|片|末)|thyre?oidin|"
        r"\barmou?r\b|\bndt\b|h03a|乾燥甲状腺"
    ),
    ("thiamazole", HYPER): (
        r"thiamazol|methyl?[mb]azol|tapazol|mercazol|\bthyrozol|strumazol|favistan|\bmetizol|"
        r"thacapzol|\bmmi ?\d|"
        r"danantizol|tirodril|チアマゾール|メルカゾール|甲巯咪唑|他巴唑|赛治|메티마졸"
    ),
    ("carbimazole", HYPER): r"carbimazol|卡比马唑|카비마졸",
    ("thiouracil", HYPER): (
        r"thio?urac[ie]l|thio?urasil|\bptu\b|prop[ay]cil|basden|チオウラシル|チウラジール|"
        r"プロパジール|硫氧嘧啶|티오우라실"
    ),
    ("potassium iodide", HYPER): (
        r"(?:potas|kali)\w* ?iod[iu]|iod[iu]\w* (?:d[ei] )?(?:potas|kali)|lugol|\bsski\b|"
        r"ヨウ化カリウム|碘化[钾鉀]"
    ),
    ("radioiodine", HYPER): r"radio\w* ?iod|\bi(?:od\w*)? ?131\b|\b131 ?i\b",
    ("antithyroid drug", HYPER): r"anti ?thyre?o|thyre?ostat|h03b|抗甲[状狀]腺",
}
_PATTERNS = {drug: re.compile(by_sound(stems, pattern=True)) for drug, stems in _STEMS.items()}
_CLAUSES = re.compile(r"[,;:.|/()\n]| - ")
_ANY_OTHER = re.compile(by_sound(THYROID, pattern=True))
_NOT_A_DRUG = re.compile(
    by_sound(
        rf"\b(?:no|not on|kein\w*|without|sans|sin) (?:anti ?|l )?\w+|"
        rf"{THYROID}\w* stimul\w* hormon|促甲[状狀]腺",
        pattern=True,
    )
)


def match_drugs(names: ArrayLike) -> pd.DataFrame:
    """Show which of some prescriptions are taken for thyroid drugs.

    Generic names are recognised by their stems, in any Latin, Cyrillic or Greek spelling and in
    Japanese, Chinese and Korean, as are the common brands and the ATC codes. A text may list
    several drugs, with doses.

    Returns
    -------
    pandas.DataFrame
        For each distinct text, the thyroid drugs first: the ``drug`` found in it, what that
        ``treats`` ("hyperthyroid", "hypothyroid", or "either" if the text does not settle it), and
        the number of ``rows``. The first two are missing if the text names no thyroid drug.

    Examples
    --------
    >>> match_drugs(["L-Thyroxin 50", "Tiamazol", "tyrosine"])["drug"].fillna("").tolist()
    ['levothyroxine', 'thiamazole', '']
    """
    counts = as_column(names, "names must hold the drugs").value_counts()
    counts = counts[counts > 0]
    found = [_recognise(str(text)) for text in counts.index]
    table = pd.DataFrame(found, pd.Index(counts.index, dtype=object), ["drug", "treats"], object)
    table = table.assign(rows=counts.to_numpy()).rename_axis(None)
    return table.sort_values("drug", kind="stable")


def shareable(matches: pd.DataFrame, shown: Collection[str]) -> pd.DataFrame:
    """A table of `match_drugs` that quotes only the ``shown`` texts, and counts the others."""
    text = matches.index.where(matches.index.isin(list(shown)), "(texts too rare to show)")
    groups = matches.groupby([text.rename("text"), "drug", "treats"], dropna=False, sort=False)
    return groups.sum().reset_index(["drug", "treats"]).rename_axis(None)


def treated_for(names: pd.Series) -> pd.Series:
    """What each row's thyroid drug ``treats``, as in `match_drugs`; missing if it names none."""
    codes, texts = pd.factorize(names)
    # The code -1 of a missing name picks the appended entry.
    treats = np.array([*(_recognise(str(text))[1] for text in texts), None], object)
    return pd.Series(treats[codes], names.index, object)


def _recognise(text: str) -> tuple[str | None, str | None]:
    # A denial ends with its clause: "insulin: no, thyroxine: yes".
    words = " ".join(_NOT_A_DRUG.sub("", by_sound(part)) for part in _CLAUSES.split(text)).strip()
    found = [drug for drug, pattern in _PATTERNS.items() if pattern.search(words)]
    if not found:
        return ("unspecified", EITHER) if _ANY_OTHER.search(words) else (None, None)
    kinds = {kind for _, kind in found}
    return ", ".join(name for name, _ in found), kinds.pop() if len(kinds) == 1 else EITHER
