import numpy as np
import pytest

from thyrolib import InputError, metrics
from thyrolib.datasets import simulate_pregnancies


def columns_of_table_1(women):
    negative = (women.tpoab < 50) & (women.uic >= 150)
    positive = (women.tpoab >= 50) & (women.uic < 150)
    return women, women[negative], women[positive], women[~negative & ~positive]


@pytest.mark.parametrize("seed", range(10))
def test_every_count_of_table_3(seed):
    groups = columns_of_table_1(simulate_pregnancies(seed=seed))
    published = {3.97: (106, 25, 20, 1387), 3.92: (28, 11, 4, 436), 4.0: (4, 2, 0, 35)}
    for rows, (cutoff, cells) in zip(groups, published.items(), strict=False):
        assert metrics.confusion(rows.tsh, rows.preterm, threshold=cutoff) == metrics.Confusion(
            *cells
        )


@pytest.mark.parametrize("association", ["table3", "none"])
@pytest.mark.parametrize("seed", range(5))
def test_every_count_of_table_1_and_the_text(association, seed):
    women = simulate_pregnancies(association=association, seed=seed)
    groups = columns_of_table_1(women)
    assert [len(rows) for rows in groups] == [1538, 479, 41, 1018]
    assert [rows.preterm.sum() for rows in groups] == [126, 32, 4, 90]
    assert [rows.primiparous.sum() for rows in groups] == [571, 178, 16, 377]
    assert (women.tpoab >= 50).sum() == 79
    assert [(women.uic >= 150).sum(), (women.uic < 150).sum()] == [491, 594]
    assert women.induced.sum() == (women.induced & women.preterm).sum() == 17


def test_means_and_quartiles_of_table_1():
    women, negative, positive, others = columns_of_table_1(simulate_pregnancies())
    moments = women[["age", "bmi", "gestation"]].agg(["mean", "std"]).to_numpy()
    assert moments == pytest.approx(np.array([[27.3, 25.1, 11.7], [5.2, 4.4, 5.1]]), abs=0.07)
    for values, published in [
        (women.tsh, [0.9, 1.6, 2.3]),
        (women.uic, [90.1, 137.7, 223.1]),
        (negative.tsh, [0.8, 1.6, 2.1]),
        (negative.uic, [185.5, 234.2, 279.9]),
        (positive.tpoab, [70, 127, 210]),
        (others.tpoab, [3, 5, 10]),
    ]:
        assert values.quantile([0.25, 0.5, 0.75]).tolist() == pytest.approx(published, rel=0.04)


def test_no_association_keeps_the_women_and_loses_the_signal():
    real, shuffled = simulate_pregnancies(), simulate_pregnancies(association="none")
    assert shuffled.tsh.equals(real.tsh)
    area = metrics.auc(shuffled.tsh, shuffled.preterm)
    assert area.low < 0.5 < area.high


def test_seeded():
    assert simulate_pregnancies(seed=3).equals(simulate_pregnancies(seed=3))
    assert not simulate_pregnancies(seed=3).equals(simulate_pregnancies(seed=4))


def test_unknown_association():
    with pytest.raises(InputError, match="association"):
        simulate_pregnancies(association="weak")
