import numpy as np
import pandas as pd
import pytest

from thyrolib.drugs import match_drugs, treated_for

TEXTS = {
    "hypothyroid": "L-Thyroxine 50; Thyroxine 100 mcg; Levothyroxin-Natrium; Thyroid desiccated; "
    "Liotrix; lévothyroxine sodique; Levotiroxina; Lewotyroksyna; levotyroksiini; Левотироксин; "
    "Эутирокс; Λεβοθυροξίνη; SYNTHROID 0.05MG; Eltroxin; Euthyrox N; Nature-Throid; NP Thyroid; "
    "Armour Thyroid 60mg; Liotironina; Cytomel; LT4; H03AA01; チラーヂンS錠50μg; ﾚﾎﾞﾁﾛｷｼﾝNa; "
    "左甲状腺素钠片; 레보티록신; aspirin, levothroxine; THYROID HORMONES - UNSPECIFIED; "
    "Schilddrüsenhormon; hormona tiroidea; insulin: no, thyroxine: yes; Thyroid, desiccated",
    "hyperthyroid": "Methimazole; Tiamazol; metimazol; Carbimazol 5; karbimatsoli; Neo-Mercazole; "
    "Propiltiouracilo; propyltiouracyl; PTU 50; Тирозол; Мерказолил; Kaliumjodid; Lugol's; "
    "yoduro de potasio; H03BB02; メルカゾール錠5mg; 甲巯咪唑片; anti-thyroid 5 mg; I-131; "
    "Thacapzol; MMI 10 mg",
    "either": "THYROID DRUGS - UNSPECIFIED; carbimazole + levothyroxine",
    "": "aspirin; L-tyrosine; parathyroid hormone; 甲状旁腺素; thyrotropin alfa; letrozole; "
    "thyroid stimulating hormone; metamizole; clotrimazole; fluorouracil; thiamine; tirofiban; "
    "tiotropium; steroid; potassium chloride; povidone iodine; levetiracetam; levofloxacin; "
    "nitroxoline; ciclopirox; deferasirox; no thyroid medication; none; no thyroxine; "
    "not on L-thyroxine",
}


@pytest.mark.parametrize("kind", TEXTS)
def test_drugs_are_recognised_in_any_spelling(kind):
    texts = pd.Series(TEXTS[kind].split("; "))
    assert texts[treated_for(texts).fillna("") != kind].tolist() == []


def test_the_table_shows_what_was_matched_and_what_was_not():
    table = match_drugs(["aspirin", "aspirin", "Eutirox 25", np.nan]).fillna("")
    assert table.index.tolist() == ["Eutirox 25", "aspirin"]
    assert table.to_numpy().tolist() == [["levothyroxine", "hypothyroid", 1], ["", "", 2]]
