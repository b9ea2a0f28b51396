"""audit, compare, check and explain on the command line."""

import json
import shlex

import pytest

import skewcube
from skewcube.cli.main import main

FEATURES = ["region", "age", "member"]
AUDIT = "--y-true truth --y-pred guess --columns region,age,member"


@pytest.fixture
def run(scored, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in (("old", scored(0)), ("new", scored(1)), ("fair", scored(2, harm=1))):
        table.write_csv(f"{name}.csv")
    scored(3).filter(member=True).write_csv("members.csv")

    def run(line):
        status = main(shlex.split(line))
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--metric false-positive-rate --event 0", {"metric": "fpr", "event": 0}),
        ("--weights amount", {"weights": "amount"}),
        ("--counts truth", {"counts": "truth"}),
    ],
)
def test_audit_equals_the_library(run, scored, flags, options):
    status, out, _ = run(f"audit old.csv {AUDIT} {flags} --format json")
    expected = skewcube.audit(scored(0), "truth", "guess", columns=FEATURES, **options)
    assert status == 0
    assert json.loads(out)["findings"] == expected.to_dict()["findings"] != []


@pytest.mark.parametrize(
    ("line", "status", "shown"),
    [
        (f"audit old.csv {AUDIT}", 1, "region = north and age = 20"),
        (f"audit fair.csv {AUDIT}", 0, "error rate"),
        ("compare members.csv old.csv", 1, "member = False"),
        ("compare new.csv old.csv", 0, "baseline"),
        ("find old.csv --target chance --columns truth", 1, "truth = 1"),
    ],
)
def test_fail_on_findings(run, line, status, shown):
    gated, plain = run(f"{line} --fail-on-findings"), run(line)
    assert (gated[0], plain[0], gated[1]) == (status, 0, plain[1])
    assert shown in plain[1]


def test_check_fails_only_while_a_finding_holds(run):
    run(f"audit old.csv {AUDIT} --format json --output saved.json")
    status, out, _ = run("check saved.json new.csv --fail-on-findings --format json")
    assert status == 1
    assert json.loads(out) == skewcube.load("saved.json").check("new.csv").to_dict()
    status, out, _ = run("check saved.json fair.csv --fail-on-findings --format csv")
    assert status == 0
    assert out.splitlines()[1].endswith(("not confirmed", "reversed"))


def test_check_of_a_comparison(run):
    run("compare members.csv old.csv --format json --output saved.json")
    assert run("check saved.json members.csv --fail-on-findings")[0] == 1
    assert run("check saved.json members.csv --baseline members.csv --fail-on-findings")[0] == 0


def test_explain(run):
    run(f"audit old.csv {AUDIT} --format json --output saved.json")
    status, out, _ = run("explain saved.json old.csv 'member = true' --format json")
    assert (status, json.loads(out)["reported"]) == (0, False)
    assert "It is finding 1" in run("explain saved.json old.csv 'region = north and age < 30'")[1]
    assert len(run("explain saved.json old.csv 'age < 30' --format csv")[1].splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit old.csv --y-true truth --y-pred chance", "holds fractions"),
        ("audit old.csv --y-true truht --y-pred guess", "'truth'"),
        ("compare old.csv absent.csv", "absent.csv"),
        ("check old.csv new.csv", "does not hold saved findings"),
    ],
)
def test_bad_input_is_status_2_even_when_gating(run, line, message):
    status, out, err = run(f"{line} --fail-on-findings")
    assert (status, out) == (2, "")
    assert message in err
