import pytest

from skewcube.report import phrases

QUESTION = {"unit": "share", "against": "overall"}


def score(rows, observed, rate):
    skew = observed / (rows * rate) - 1 if rows * rate else None
    return {
        "rows": rows,
        "observed": observed,
        "expected": rows * rate,
        "skew": skew,
        "value": observed / rows if rows else None,
        "expected_value": rate if rows else None,
    }


def saved(complete=True, finished=3, miss=0.0, columns=2, **options):
    defaults = {"depth": 3, "min_skew": 0.2, "margin": 0.2, "alpha": 0.05, "min_support": 0.001}
    method = "fourier" if miss else "exhaustive"
    return {
        "rows": 5000,
        "complete": complete,
        "depth_finished": finished,
        "question": QUESTION,
        "options": defaults | {"minimality": "relative", "direction": "both"} | options,
        "search": {
            "method": method,
            "miss_probability": miss,
            "cubes": 1234,
            "columns": [{}] * columns,
        },
    }


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((4210, 1145, 0.127), "27.2% against 12.7% overall, 2.1 times, 4,210 rows"),
        ((1000, 31, 0.127), "3.1% against 12.7% overall, 0.24 times, 1,000 rows"),
        ((10**6, 43, 2e-6), "0.0043% against 0.00020% overall, 22 times, 1,000,000 rows"),
        ((412, 0, 0.127), "0% against 12.7% overall, none seen of 52 expected, 412 rows"),
        ((1, 1, 0), "100% against 0% overall, none expected, 1 row"),
        ((10**5, 99_997, 0.5), "99.997% against 50.0% overall, 2.0 times, 100,000 rows"),
        ((1000, 503, 0.5), "50.3% against 50.0% overall, 1.006 times, 1,000 rows"),
        ((0, 0, 0.5), "no rows to score"),
    ],
)
def test_scores(given, words):
    assert phrases.score_phrase(score(*given), QUESTION) == words


def test_numbers_keep_three_digits():
    texts = [phrases.value_text(value, "number") for value in (3.4149, 9.999, 12345.6, -0.01234, 0)]
    assert texts == ["3.41", "10.0", "12,346", "-0.0123", "0"]


def test_an_underflowed_p_value_is_not_called_zero():
    assert [phrases.p_text(p) for p in (0.0, 0.00791, None)] == ["< 1e-300", "0.0079", "not tested"]


def test_the_guarantee_promises_only_what_the_options_give():
    usual = phrases.guarantee_phrase(saved())
    assert "false finding is at most 5%" in usual
    assert "broader subgroup" in usual
    assert "misses" not in usual
    loose = phrases.guarantee_phrase(saved(alpha=None, minimality="none", direction="higher"))
    assert "may be chance" in loose
    assert "broader" not in loose
    assert "below" not in loose
    assert "at most 1e-06" in phrases.guarantee_phrase(saved(miss=1e-6))


def test_an_incomplete_search_vouches_for_its_finished_depth_alone():
    stopped = saved(complete=False, finished=2)
    assert "up to 2 conditions, of the 3 asked for" in phrases.incomplete_phrase(stopped)
    assert "every subgroup of up to 2 conditions" in phrases.guarantee_phrase(stopped)
    assert "No subgroup of up to 2 conditions" in phrases.empty_phrase(stopped)
    assert phrases.incomplete_phrase(saved()) == ""


def test_an_empty_result_says_what_was_searched_and_what_to_loosen():
    words = phrases.empty_phrase(saved())
    for part in "at least 0.1% of the rows", "1,234 subgroups", "5,000 rows", "lower min_skew":
        assert part in words


@pytest.mark.parametrize("idle", [saved(complete=False, finished=0), saved(columns=0)])
def test_a_search_of_nothing_rules_nothing_out(idle):
    assert "nothing is ruled out" in phrases.empty_phrase(idle)
