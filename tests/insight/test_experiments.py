"""Assignment is even, and the statistics are those of scipy and statsmodels."""

from collections import Counter

import pytest
from scipy.stats import chi2_contingency, chisquare
from statsmodels.stats.proportion import confint_proportions_2indep

RESULTS = "SELECT * FROM footfall.experiment_results('shop.example', %s)"


def run(db, name, samples):
    """An experiment whose variants have these visitors and conversions."""
    variants = [f"v{place}" for place in range(len(samples))]
    db.execute("SELECT footfall.add_experiment('shop.example', %s, %s, 'Bought')", [name, variants])
    for variant, (visitors, converted) in zip(variants, samples, strict=True):
        db.execute(
            """SELECT footfall.record_exposure('shop.example', %(name)s, id, %(variant)s),
                      CASE WHEN n <= %(converted)s THEN
                          footfall.record_hit('shop.example', '/', visitor => id, event => 'buy')
                      END
               FROM generate_series(1, %(visitors)s::int) n,
                    concat(%(name)s::text, %(variant)s::text, n) id""",
            {"name": name, "variant": variant, "visitors": visitors, "converted": converted},
        )
    return db.dicts(RESULTS, [name])


def test_the_statistics_are_those_of_public_libraries(shop):
    for number, samples in enumerate(
        [
            [(1000, 100), (1000, 130)],
            [(1000, 100), (1000, 127)],
            [(12, 3), (9, 7)],
            [(3000, 2900), (2500, 2390)],
            [(900, 9), (1000, 2), (950, 30)],
        ]
    ):
        control, *others = run(shop, f"test {number}", samples)
        split = chisquare([visitors for visitors, _ in samples]).pvalue
        assert control["split_p_value"] == pytest.approx(split, rel=1e-6)
        assert control["uneven_split"] == (split < 0.001) == (number == 3)
        assert (control["is_control"], control["lift"], control["p_value"]) == (True, None, None)
        n0, x0 = samples[0]
        for row, (n1, x1) in zip(others, samples[1:], strict=True):
            p_value = chi2_contingency([[x1, n1 - x1], [x0, n0 - x0]], correction=False).pvalue
            ends = confint_proportions_2indep(
                x1, n1, x0, n0, "score", "ratio", alpha=0.05 / len(others), correction=False
            )
            assert (row["visitors"], row["converted"]) == (n1, x1)
            assert row["lift"] == pytest.approx(x1 / n1 / (x0 / n0) - 1)
            assert row["p_value"] == pytest.approx(min(1, p_value * len(others)), rel=1e-6)
            assert [row["lift_low"] + 1, row["lift_high"] + 1] == pytest.approx(ends, rel=1e-6)
            assert row["significant"] == (not row["lift_low"] <= 0 <= row["lift_high"])


def test_results_without_conversions_or_visitors(shop):
    def figures(name, samples):
        row = run(shop, name, samples)[1]
        return [row[name] for name in ["lift", "lift_low", "lift_high", "significant"]]

    assert figures("empty", [(0, 0), (0, 0)]) == [None, None, None, False]
    assert figures("none", [(50, 0), (50, 0)]) == [None, None, None, False]
    lift, low, high, significant = figures("only the variant", [(50, 0), (50, 20)])
    assert (lift, low > 0, high, significant) == (None, True, None, True)
    lift, low, high, significant = figures("only the control", [(50, 20), (50, 0)])
    assert (lift, low, -1 < high < 0, significant) == (-1, -1, True, True)
    lift, low, high, significant = figures("all", [(50, 50), (50, 50)])
    assert (lift, -0.1 < low < 0 < high < 0.1, significant) == (0, True, False)


def test_assignment_is_stable_even_and_independent(shop):
    shop.execute("SELECT footfall.add_experiment('shop.example', 'look2', '{a,b,c}', 'Bought')")
    query = """SELECT footfall.variant('shop.example', 'look', id),
                      footfall.variant('shop.example', 'look2', id)
               FROM generate_series(1, 60000) n, concat(%s::text, n) id"""
    for prefix in ["", "user-"]:
        pairs = shop.rows(query, [prefix])
        assert len(Counter(pairs)) == 6
        assert chisquare([*Counter(pairs).values()]).pvalue > 0.001
    assert shop.connect().execute(query, ["user-"]).fetchall() == pairs
    assert shop.value("SELECT footfall.variant('shop.example', 'look', NULL)") is None
    assert [row["visitors"] for row in shop.dicts(RESULTS, ["look"])] == [0, 0]


def test_about_one_in_twenty_a_a_trials_is_significant(shop):
    """The same 600 visitors, a fifth of whom buy, are split anew by each experiment's name."""
    trials = 600
    shop.execute(
        """SELECT footfall.add_experiment('shop.example', 'trial ' || n, '{a,b}', 'Bought')
           FROM generate_series(1, %s::int) n""",
        [trials],
    )
    shop.execute(
        """SELECT count(footfall.record_exposure('shop.example', 'trial ' || n, 'user ' || id))
           FROM generate_series(1, %s::int) n, generate_series(1, 600) id""",
        [trials],
    )
    shop.execute("""
        SELECT footfall.record_hit('shop.example', '/', visitor => 'user ' || id, event => 'buy')
        FROM generate_series(1, 120) id;
        SELECT footfall.maintain()""")
    visitors, significant, uneven = shop.row(
        """SELECT sum(visitors), count(*) FILTER (WHERE significant),
                  count(*) FILTER (WHERE uneven_split AND is_control)
           FROM generate_series(1, %s::int) n,
                footfall.experiment_results('shop.example', 'trial ' || n)""",
        [trials],
    )
    print(f"{significant} of {trials} A/A trials were significant, and {uneven} uneven")
    assert visitors == trials * 600
    assert 0.03 <= significant / trials <= 0.07
    assert uneven <= 3
