"""The standard layouts, and Chinese and Japanese exports, are read with no options."""

import numpy as np
import pytest

from thyrolib import InputError
from thyrolib.reading import conversion_factor, names, read_export
from thyrolib.vocabulary import VOCABULARY, entries

# Each has a TSH of 1.5 and one of <0.01 from two patients, in mIU/L.
LAYOUTS = {
    "omop": """measurement_id,person_id,measurement_concept_id,measurement_date,\
measurement_datetime,operator_concept_id,value_as_number,unit_concept_id,range_low,\
measurement_source_value,unit_source_value,value_source_value
1,7,11,2024-03-01,,4172703,1.5,9,0.4,3016-3,m[IU]/L,1.5
2,8,11,2024-03-02,,4171756,0.01,9,0.4,3016-3,m[IU]/L,""",
    "epic": """PAT_ID,COMPONENT_ID,COMPONENT_ID_NAME,ORD_VALUE,ORD_NUM_VALUE,REFERENCE_HIGH,\
REFERENCE_UNIT,RESULT_STATUS_C_NAME,RESULT_DATE
Z7,15,TSH,1.5,1.5,4,uIU/mL,Final,2024-03-01
Z8,15,TSH,<0.01,9999999,4,uIU/mL,Final,2024-03-02""",
    "pcornet": """LAB_RESULT_CM_ID,PATID,SPECIMEN_SOURCE,LAB_LOINC,SPECIMEN_DATE,RESULT_DATE,\
RESULT_NUM,RESULT_MODIFIER,RESULT_UNIT,NORM_MODIFIER_LOW,RAW_LAB_NAME,RAW_UNIT
1,7,SER_PLAS,11580-8,2024-03-01,2024-03-05,1.5,EQ,m[IU]/L,GE,TSH 3RD GEN,MIU/L
2,8,SER_PLAS,11580-8,2024-03-02,2024-03-05,0.01,LE,m[IU]/L,GE,TSH 3RD GEN,MIU/L""",
    "eicu": """labid,patientunitstayid,labresultoffset,labtypeid,labname,labresult,labresulttext,\
labmeasurenamesystem,labmeasurenameinterface
1,7,-20,4,TSH,1.5,1.5,mcU/ml,uIU/mL
2,8,300,4,TSH,,<0.01,mcU/ml,uIU/mL""",
    "mimic-iv": """labevent_id,subject_id,specimen_id,itemid,charttime,value,valuenum,valueuom,\
flag,comments
1,7,55,50993,2180-03-01 10:00:00,___,1.5,uIU/mL,,
2,8,56,50993,2180-03-02 10:00:00,,,uIU/mL,abnormal,<0.01.""",
    "chinese": """患者编号,性别,年龄,采样时间,项目名称,结果,单位
7,女,45岁,2024年3月1日 08:30,促甲状腺激素（TSH）,1.5,μIU/mL
8,男,6个月,2024年3月2日 08:30,促甲状腺激素（TSH）,小于0.01,μIU/mL""",
    "japanese": """患者ID,性別,年齢,採取日,検査項目,結果値,単位
7,女性,45歳,2024/03/01,ＴＳＨ,１．５,μIU/mL
8,男性,6ヶ月,2024/03/02,甲状腺刺激ホルモン,0.01未満,μIU/mL""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_standard_layouts(save, layout):
    export = read_export(save(LAYOUTS[layout] + "\n"))
    (tsh,) = export.analytes
    assert (tsh.name, tsh.unit) == ("TSH", "mIU/L")
    assert (tsh.values.tolist(), tsh.censoring.tolist()) == ([1.5, 0.01], [0, -1])
    assert export.people["patient"].nunique() == 2
    if layout != "eicu":
        assert export.people["date"].dt.day.tolist() == [1, 2]
    if "sex" in export.people:
        assert export.people[["sex", "age"]].values.tolist() == [["F", 45], ["M", 0.5]]


def test_no_heading_of_the_vocabulary_hides_another():
    for role, ranks in VOCABULARY["roles"].items():
        for rank, listed in enumerate(ranks):
            assert {names.role_of(heading) for heading in entries(listed)} == {(role, rank)}


def test_loinc_codes_of_different_methods_are_not_pooled(save):
    export = read_export(save("test,result\n3024-7,1.1\n6892-4,1.6\n30247,5\n"))
    assert [a.name for a in export.analytes] == ["FT4 [3024-7]", "FT4 [6892-4]", "30247"]


@pytest.mark.parametrize("digits", ["٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹", "०१२३४५६७८९", "๐๑๒๓๔๕๖๗๘๙"])
def test_digits_of_any_script(save, digits):
    row = "45,2024-03-01 08:30,<0٫25".translate(str.maketrans("0123456789", digits))
    export = read_export(save(f"age,date,TSH\n{row}\n"))
    assert (export["TSH"].values[0], export["TSH"].censoring[0]) == (0.25, -1)
    assert export.people.loc[0, "age"] == 45
    assert export.people.loc[0, "date"] == np.datetime64("2024-03-01T08:30")


def test_beside_one_sex_code_no_letter_is_guessed(save):
    path = save("sex,TSH\nH,1\nM,2\n")
    with pytest.raises(InputError, match="gives sex as 'M'"):
        read_export(path, sex_codes={"H": "M"})
    assert "".join(read_export(path, sex_codes={"H": "M", "M": "F"}).people["sex"]) == "MF"


def test_metric_prefixes_and_counts():
    spellings = "10*3/uL K/mcL 10E9/L x10(9)/L 10⁹/L 10³/µL /nL Gpt/L thou/cumm 1000/mm3 G/L"
    assert {conversion_factor("WBC", unit, "10^9/L") for unit in spellings.split()} == {1}
    for source, target, factor in [
        ("g/dL", "g/L", 10),
        ("mmol/L", "umol/L", 1000),
        ("M/uL", "10^12/L", 1),
        ("mg/g", "µg/mg", 1),
        ("mg/dL", "mmol/L", None),
        ("g/L", "10^9/L", None),
    ]:
        assert conversion_factor("any", source, target) == factor
    assert conversion_factor("FT4", "pg/mL", "nmol/L") == pytest.approx(1 / 776.87, rel=1e-4)


@pytest.mark.parametrize(
    ("test", "source", "target", "factor"),
    [
        ("Creatinine", "mg/dL", "µmol/L", 88.4),
        ("P-Kreatiniini", "umol/l", "mg/dl", 1 / 88.4),
        ("Креатинин", "mg/dL", "µmol/L", 88.4),
        ("Glucose [Mass/volume] in Serum or Plasma", "mg/dL", "mmol/L", 0.0555),
        ("Cholesterol, total", "mg/dL", "mmol/L", 0.02586),
        ("Blood urea nitrogen", "mg/dL", "mmol/L", 0.357),
        ("Harnstoff", "mg/dL", "mmol/L", 0.1665),
        ("Urea", "mg/dL", "mmol/L", None),
        ("Ca", "mEq/L", "mg/dL", 2.004),
        ("K", "mEq/L", "mmol/L", 1),
        ("25-OH vitamin D", "ng/mL", "nmol/L", 2.496),
        ("Testosterone", "ng/dL", "nmol/L", 0.03467),
        ("ALT", "µkat/L", "IU/L", 60),
        ("Hct", "L/L", "%", 100),
        ("Creatine", "mg/dL", "µmol/L", None),
        ("Calcium/creatinine", "mg/dL", "mmol/L", None),
        ("Hemoglobin A1c", "g/dL", "mmol/L", None),
        ("Tg", "ng/mL", "pmol/L", None),
        ("S", "mg/dL", "mmol/L", None),
        ("Creatinine", "mg/24h", "µmol/L", None),
    ],
)
def test_routine_tests_convert_by_their_whole_name(test, source, target, factor):
    assert conversion_factor(test, source, target) == (factor and pytest.approx(factor, rel=1e-3))


def test_a_test_in_two_units_is_converted_or_the_options_offered_work(save):
    rows = [f"{n},Kr,{'88.4,µmol/L' if n % 3 else '1.0,mg/dL'}" for n in range(1, 91)]
    path = save("\n".join(["patient_id,test,result,unit", *rows]))
    problem = read_export(path)["Kr"].problem
    assert "--unit" in problem and "--rename" in problem
    renamed = read_export(path, rename={"Kr": "Creatinine"})["Creatinine"]
    assert renamed.unit == "µmol/L" and renamed.values == pytest.approx([88.4] * 90, rel=1e-4)
    chosen = read_export(path, units={"Kr": "mg/dL"})["Kr"]
    assert not chosen.problem and chosen.values[2::3].tolist() == [1] * 30
    assert chosen.unusable["In a unit that cannot be converted"] == 60
