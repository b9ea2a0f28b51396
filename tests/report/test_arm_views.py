"""A change in a metric, an experiment and two models: the page, the notebook view and the plot."""

import io
import json
import re

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from naive_report import run_filter
from playwright.sync_api import expect
from report_reading import (
    LAPTOP,
    OVERLAPS,
    PHONE,
    all_listed,
    as_shown,
    notebook_html,
    report_html,
    where,
    words,
)

import skewcube
from skewcube.cli.main import main
from skewcube.report.arm_charts import arm_chart
from skewcube.report.arm_plot import plot_arms
from skewcube.report.figures import figures
from skewcube.report.filters import DIALECTS

KINDS = ["change", "experiment", "models", "checked change", "checked experiment", "empty"]
HEADINGS = {
    "change": "Current Baseline",
    "experiment": "Treated Control",
    "models": "New Old",
}


def visits(seed, plans=("a", "b", "c"), size=40_000):
    rng = np.random.default_rng(seed)
    choices = {"plan": plans, "region": list("NESW"), "arm": ["control", "B", "C"]}
    columns = {name: rng.choice(values, size) for name, values in choices.items()}
    return pl.DataFrame(columns | {"luck": rng.random(size), "noise": rng.random(size)})


def with_outcome(table, chance):
    return table.with_columns(y=pl.col("luck") < chance).drop("luck", "noise")


def having(**values):
    return pl.all_horizontal(pl.col(name) == value for name, value in values.items())


@pytest.fixture(scope="module")
def trial():
    """B helps all but the north, which it harms. C helps the north alone."""
    north, arm = having(region="N"), pl.col("arm")
    effect = (arm == "B") * (0.15 - 0.3 * north) + (arm == "C") * 0.3 * north
    return with_outcome(visits(2), 0.3 + effect)


@pytest.fixture(scope="module")
def results(trial):
    before = with_outcome(visits(0, (*"abc" * 3, "gone")), 0.3 - 0.25 * having(plan="gone"))
    rise = 0.5 * having(plan="new") + 0.5 * having(plan="a", region="N")
    now = with_outcome(visits(1, (*"abc" * 3, "new")), 0.3 + rise)
    change = skewcube.compare(now, before, target="y")
    experiment = skewcube.find(trial, "y", treatment="arm")
    truth, slip = pl.col("luck") < 0.5, 0.08 + 0.4 * having(plan="a", region="N")
    scored = visits(3).with_columns(
        old=truth ^ (pl.col("noise") < 0.1), new=truth ^ (pl.col("noise") < slip)
    )
    scored = with_outcome(scored, 0.5)
    return {
        "change": change,
        "experiment": experiment,
        "models": skewcube.audit(scored, "y", "new", "accuracy", baseline="old"),
        "checked change": change.check(before, baseline=before),
        "checked experiment": experiment.check(trial),
        "empty": skewcube.compare(now, now, target="y"),
    }


@pytest.fixture(scope="module")
def kinds(results):
    return {name: own.to_dict() for name, own in results.items()}


def edges(locator):
    box = locator.bounding_box()
    return box["x"], box["x"] + box["width"]


def many_leads(saved):
    """The same change, with each lead split into five."""
    leads = [own for own in saved["findings"] if own["lead"]]
    fifths = [own | {"rate": own["rate"] / 5, "mix": own["mix"] / 5} for own in leads]
    return saved | {"findings": 5 * fifths}


@pytest.mark.parametrize("edit", [dict, many_leads])
def test_the_waterfall_runs_unbroken_from_baseline_to_current(kinds, edit):
    saved = edit(kinds["change"])
    (rows,), (overall,) = arm_chart(as_shown(saved)).groups, saved["arms"]
    spans = [span for row in rows for span in row.spans]
    starts, ends = [span.start for span in spans], [span.end for span in spans]
    assert [*starts, overall["value"]] == pytest.approx([overall["baseline_value"], *ends])
    assert len(rows) <= 10
    for kind in "rate", "mix":
        drawn = sum(span.end - span.start for span in spans if span.kind == kind)
        assert drawn == pytest.approx(sum(own[kind] for own in saved["findings"] if own["lead"]))


def test_the_waterfall_is_on_the_first_screen_with_rate_and_mix_apart(visit, kinds):
    saved = kinds["change"]
    page = visit(report_html(saved), **LAPTOP)
    points = page.locator("#leads [data-mark=point]")
    expect(points.last).to_be_in_viewport(ratio=1)
    per_unit = (edges(points.last)[0] - edges(points.first)[0]) / saved["arms"][0]["difference"]
    for text, tag, kind in [
        ("plan = new", "new", "mix"),
        ("plan = gone", "vanished", "mix"),
        ("plan = a and region = N", "rate", "rate"),
    ]:
        position = where(saved, lambda own, text=text: words(own) == text)[0]
        row = page.locator(f".step:has([data-finding='{position}'])")
        expect(row.locator(".tag")).to_have_text(tag)
        left, right = edges(row.locator(f"[data-mark={kind}]"))
        assert right - left == pytest.approx(per_unit * saved["findings"][position][kind], abs=1)


def test_each_arm_has_its_own_differences_around_zero(visit, kinds):
    page = visit(report_html(kinds["experiment"]), **LAPTOP)
    for arm, tag, sign in ("B", "lowered", -1), ("C", "raised", 1):
        group = page.locator("#leads [role=list]", has_text=f"arm = {arm}, overall")
        row = group.locator(".step", has_text="region = N")
        expect(row).to_be_in_viewport(ratio=1)
        expect(row.locator(".tag")).to_have_text(tag)
        zero = edges(row.locator("[data-mark=zero]"))[0]
        assert all(sign * (end - zero) > 0 for end in edges(row.locator("[data-mark=interval]")))
        overall = sum(edges(group.locator(".total [data-mark=point]"))) / 2
        assert edges(row.locator("[data-mark=reference]"))[0] == pytest.approx(overall, abs=1)


def test_one_subgroup_keeps_each_arms_figures_and_filter(visit, results, kinds):
    saved = kinds["experiment"]
    positions = where(saved, lambda own: words(own) == "region = N")
    assert len(positions) == 2
    for position in positions:
        finding = saved["findings"][position]
        page = visit(report_html(saved), f"#finding-{position + 1}")
        expect(page.locator("#detail-title")).to_have_text(f"region = N arm = {finding['arm']}")
        expect(page.locator("#detail-gap")).to_have_text(figures(finding, saved).gap)
        overall = figures(finding["parents"][-1], saved).gap
        expect(page.locator("#parents .gap").last).to_have_text(overall)
        code = results["experiment"].filter_code(results["experiment"][position])
        assert page.text_content("#filter") == code
    page.keyboard.press("Escape")
    page.select_option("#group", "arm = C")
    assert all_listed(page) == where(saved, lambda own: own["arm"] == "C")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_filter_selects_the_findings_arm_and_the_control(results, trial, dialect):
    findings = results["experiment"]
    assert {own.arm for own in findings} == {"B", "C"}
    for finding in findings:
        assert (
            len(run_filter(findings.filter_code(finding, dialect), dialect, trial)) == finding.rows
        )


def test_two_models_say_worse_and_map_their_differences(visit, kinds):
    saved = kinds["models"]
    page = visit(report_html(saved), **LAPTOP)
    row = page.locator(".step", has_text="plan = a and region = N")
    expect(row.locator(".tag")).to_have_text("worse")
    row.locator("a").click()
    expect(page.locator("#map .chosen")).to_contain_text(page.inner_text("#detail-gap"))


@pytest.mark.parametrize("kind", HEADINGS)
def test_the_table_names_the_arms_and_sorts_by_difference(visit, kinds, kind):
    page = visit(report_html(kinds[kind]))
    for table in "#findings", "#parents":
        assert HEADINGS[kind] in " ".join(page.text_content(f"{table} thead").split())
    page.click("[data-sort=difference]")
    listed = [kinds[kind]["findings"][at]["difference"] or 0 for at in all_listed(page)]
    assert listed == pytest.approx(sorted(listed, reverse=True), abs=0.001)


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_is_whole_and_fits_a_phone(visit, kinds, kind):
    saved = kinds[kind]
    html = report_html(saved)
    assert len(html) < 100_000
    page = visit(html, **PHONE)
    expect(page.locator(".answer")).to_be_in_viewport(ratio=1)
    for selector in ".axis span", "#overview text", "#findings tr > *":
        assert page.evaluate(OVERLAPS, selector) == []
    assert page.eval_on_selector("html", "own => own.scrollWidth <= 320")
    texts = [page.inner_text("main"), re.sub("<[^>]*>", "", notebook_html(saved))]
    for number, finding in enumerate(saved["findings"], start=1):
        page.evaluate(f"location.hash = 'finding-{number}'")
        expect(page.locator("#detail-title")).to_contain_text(words(finding))
        texts.append(page.inner_text("#detail"))
    wrong = r"NaN|\bnan\b|None|undefined|Observed|[Ee]xpected|×|\b[Rr]atio\b"
    assert re.findall(wrong, " ".join(texts)) == []


def test_an_empty_result_still_shows_the_overall_difference(visit, kinds):
    page = visit(report_html(kinds["models"] | {"findings": []}), java_script_enabled=False)
    expect(page.locator(".answer")).to_contain_text("No subgroup stands out")
    expect(page.locator(".step [data-mark=interval]")).to_be_in_viewport()


def test_checks_are_drawn_and_printed(visit, kinds):
    saved = kinds["checked experiment"]
    page, leads = visit(report_html(saved)), where(saved, lambda own: own["lead"])
    page.emulate_media(media="print")
    expect(page.locator("#leads [data-mark=checked]:visible")).to_have_count(len(leads))
    expect(page.locator("#leads .verdict:visible")).to_have_text(["holds"] * len(leads))


def test_the_names_of_arms_stay_text(visit, kinds):
    name = r"<img src=x>$\nosuch{$"
    saved = json.loads(json.dumps(kinds["experiment"]).replace('"B"', json.dumps(name)))
    for html in report_html(saved), notebook_html(saved):
        page = visit(html)
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("body")).to_contain_text("<img src=x>")
    plot_arms(as_shown(saved), Figure().subplots()).figure.savefig(io.BytesIO())


@pytest.mark.parametrize("kind", KINDS)
def test_the_plot_draws_each_leads_parts_or_interval(results, kinds, kind):
    ax = results[kind].plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    leads, arms = [own for own in kinds[kind]["findings"] if own["lead"]], kinds[kind]["arms"]
    if "remainder" in arms[0]:
        drawn = [bar.get_width() for bar in ax.patches]
        wanted = [arms[0]["remainder"], *(own[part] for own in leads for part in ("rate", "mix"))]
    else:
        drawn = [end for own in ax.collections for end in own.get_segments()[0][:, 0]]
        wanted = [end for own in (*arms, *leads) for end in own["interval"]]
    assert sorted(drawn) == pytest.approx(sorted(wanted))


def test_an_explanation_names_its_arm(results, trial):
    assert "for arm = C against" in str(results["experiment"].explain("plan = a", trial, arm="C"))


def test_a_gate_that_fails_with_no_finding_says_why(tmp_path, capsys):
    slips = {"old": pl.col("noise") < 0.1, "new": pl.col("noise") < 0.2}
    scored = visits(4).with_columns(**{n: (pl.col("luck") < 0.5) ^ s for n, s in slips.items()})
    with_outcome(scored, 0.5).write_parquet(path := tmp_path / "scored.parquet")
    flags = "--y-true y --y-pred new --baseline old --direction worse --fail-on-findings"
    assert main(["audit", str(path), *flags.split()]) == 1
    printed = capsys.readouterr()
    assert "No findings." in printed.out
    assert "the overall difference passes the threshold" in printed.err
