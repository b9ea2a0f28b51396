import pytest
from edited_findings import DAYS, USERS, with_story

from skewcube.report import figures, phrases

QUESTION = {"job": "find", "unit": "share", "against": "overall", "weights": None}
QUESTION |= {"comparison": "ratio", "threshold": "at least 20% {side} the overall rate"}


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
    defaults["sharpen"] = False
    method = "fourier" if miss else "exhaustive"
    return {
        "rows": 5000,
        "complete": complete,
        "depth_finished": finished,
        "question": QUESTION,
        "units": [],
        "options": defaults
        | {"minimality": "relative", "direction": "both", "sharpen": True}
        | options,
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
        ((412, 0, 0.127), "0% against 12.7% overall, 412 rows"),
        ((1, 1, 0), "100% against 0% overall, 1 row"),
        ((10**5, 99_997, 0.5), "99.997% against 50.0% overall, 2.0 times, 100,000 rows"),
        ((1000, 503, 0.5), "50.3% against 50.0% overall, 1.006 times, 1,000 rows"),
        ((0, 0, 0.5), "no rows to score"),
    ],
)
def test_scores(given, words):
    assert phrases.score_phrase(score(*given), saved()) == words


def test_numbers_keep_three_digits():
    texts = [figures.value_text(value, "number") for value in (3.4149, 9.999, 12345.6, -0.01234, 0)]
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


def mean(value, expected, scale=None, **more):
    """A score of 4,000 rows with its header: of a signed outcome, if it has a scale."""
    question = QUESTION | {"unit": "number", "comparison": "difference" if scale else "ratio"}
    own = {"rows": 4000, "observed": 4000 * value, "expected": 4000 * expected}
    own |= {"value": value, "expected_value": expected}
    own["skew"] = (value - expected) / (scale or expected)
    return own | more, {"question": question, "scale": scale, "units": []}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((-1.0, 0.5, 1.8), "-1.00 against 0.50 overall, 1.50 lower"),
        ((0.3, -1e-17, 1.0), "0.30 against 0.00 overall, 0.30 higher"),
        ((-1200.0, -50.0, 900.0), "-1,200 against -50 overall, 1,150 lower"),
        ((0.5, 0.5, 1.0), "0.50 against 0.50 overall, no difference"),
        ((3e-12, 1e-12, 1e-12), "3e-12 against 1e-12 overall, 2e-12 higher"),
        ((550.2, 505.4), "550 against 505 overall, 1.09 times"),
        ((1000.04, 1000.01), "1,000.04 against 1,000.01 overall, 1.00003 times"),
        ((10.06, 10.04), "10.06 against 10.04 overall, 1.002 times"),
    ],
)
def test_means(given, words):
    assert phrases.score_phrase(*mean(*given)) == f"{words}, 4,000 rows"


def test_a_difference_of_shares_is_in_points():
    own, header = mean(-0.027, 0.02, 0.4)
    header["question"]["unit"] = "share"
    assert phrases.score_phrase(own, header).startswith("-2.7% against 2.0% overall, 4.7 points lo")


def test_an_interval_is_shown_on_request_with_ends_that_differ():
    own, header = mean(550.3, 505.0, interval=[550.1, 550.5])
    assert "interval" not in phrases.score_phrase(own, header)
    words = phrases.score_phrase(own, header, interval=True)
    assert words.startswith("550.3 (95% interval 550.1 to 550.5) against 505 overall")


def test_a_subgroup_with_no_rows_is_put_plainly():
    absent = {"rows": 0, "observed": 0, "expected": 15e3, "value": 0, "expected_value": 0.25}
    assert phrases.score_phrase(absent, saved()) == "no rows, where 15,000 were expected"
    compared = {"question": QUESTION | {"job": "compare"}, "baseline_rows": 800}
    assert phrases.score_phrase(absent, compared) == "no rows, against 200 (25.0%) in the baseline"
    # A check may have had a baseline of another size.
    checked = absent | {"verdict": "holds"}
    assert phrases.score_phrase(checked, compared) == "no rows, against 25.0% in the baseline"


def test_units():
    assert phrases.units_phrase({"units": []}) == ""
    assert phrases.units_phrase({"units": [DAYS]}) == (
        "Tested across 365 days (date), since rows of one may move together. "
        "To change that, set unit (--unit)."
    )
    assert phrases.units_phrase({"units": [USERS]}) == (
        "Tested across about 1,200 values of user_id, since rows of one may move together."
    )
    own = score(4210, 1145, 0.127) | {"units": [1, 310]}
    words = phrases.score_phrase(own, saved() | {"units": [DAYS, USERS]})
    assert words.endswith("4,210 rows in 1 day and about 310 values of user_id")


def test_the_question_words_its_own_threshold():
    own = saved(direction="lower")
    own["question"] = QUESTION | {"threshold": "at least 4.7 points {side} the other {rows}"}
    for words in phrases.guarantee_phrase(own), phrases.empty_phrase(own):
        assert "is at least 4.7 points below the other {rows}" in words


def test_more_depth_is_advised_only_with_columns_to_spare():
    assert "or raise depth (now 3)." in phrases.empty_phrase(saved(columns=4))
    assert "or raise alpha (now 0.05)." in phrases.empty_phrase(saved(columns=3))


def test_a_story_in_sentences():
    pair = {"conditions": [{"column": "relationship"}, {"column": "sex"}]}
    assert phrases.story_parts({"story": None}) == {}
    assert phrases.story_parts(with_story({"findings": [pair]})) == {
        "Copies": [
            "education_num and education are copies of each other.",
            "region is determined by depot.",
        ],
        "Dependencies": ["relationship and sex depend on each other, with strength 27.0%."],
        "Rules": ["If relationship = Husband, then sex = Male (19,716 rows, 1 exception)."],
        "Spikes": ["gain = 99999 has 244 rows, where the values near it suggest 1.2."],
    }


def test_two_kinds_of_day_are_told_apart():
    units = [{"noun": "days", "columns": [own], "exact": True} for own in ("sent", "paid")]
    words = phrases.units_words({"units": [30, 1]}, {"units": units})
    assert words == "in 30 days (sent) and 1 day (paid)"
