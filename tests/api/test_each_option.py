"""Each public option changes the result, and the command line gives what the library gives."""

import inspect
import json

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube import ReadOptions, find

SHARES = {"shift": {"day": 0.5, "night": 0.5}}
LATE = {"target": "late"}
# The question that each option is added to, the option, and its flags.
CHANGES = [
    ({}, LATE, "--target late"),
    ({"target": "load"}, {"per": "dock"}, "--per dock"),
    ({"target": "load"}, {"expected": "dock"}, "--expected dock"),
    (LATE, {"event": "no"}, "--event no"),
    ({}, {"reference": "uniform"}, "--reference uniform"),
    ({}, {"reference": SHARES}, "--reference " + json.dumps(SHARES, separators=",:")),
    (LATE, {"columns": ["shift", "dock"]}, "--columns shift,dock"),
    (LATE, {"exclude": ["shift", "load"]}, "--exclude shift load"),
    (LATE, {"categorical": ["load"]}, "--categorical load"),
    (LATE, {"bins": 3}, "--bins 3"),
    (LATE, {"bins": {"load": [40, 81]}}, "--cuts load=40,81"),
    (LATE, {"depth": 1}, "--depth 1"),
    (LATE, {"min_skew": 1}, "--min-skew 1"),
    (LATE, {"margin": 0.9}, "--margin 0.9"),
    (LATE, {"alpha": 1e-60}, "--alpha 1e-60"),
    (LATE, {"alpha": None}, "--alpha none"),
    (LATE, {"min_support": 0.1}, "--min-support 0.1"),
    (LATE, {"minimality": "fixed"}, "--minimality fixed"),
    (LATE, {"minimality": "none"}, "--minimality none"),
    (LATE, {"direction": "lower"}, "--direction lower"),
    (LATE, {"counts": "dock"}, "--counts dock"),
    (LATE, {"weights": "dock"}, "--weights dock"),
    (LATE, {"unit": "dock"}, "--unit dock"),
    (LATE, {"sharpen": False}, "--no-sharpen"),
    (LATE, {"time_limit": 1e-9}, "--time-limit 1e-9"),
    (LATE, {"read": ReadOptions(missing=["isle"])}, "--missing isle"),
]
# These choose how the work is done. Their tests are below, or with the Dask tests.
MEANS = {"method", "seed", "threads", "memory_limit", "client"}


def test_no_option_is_left_out():
    covered = {name for _, option, _ in CHANGES for name in option}
    assert covered | MEANS | {"data"} == set(inspect.signature(find).parameters)


@pytest.mark.parametrize(("question", "option", "flags"), CHANGES, ids=[own[2] for own in CHANGES])
def test_an_option_changes_the_findings(command, orders_file, question, option, flags):
    changed = find(orders_file, **question | option)
    summary = lambda findings: [(str(own), own.observed) for own in findings]  # noqa: E731
    assert changed and summary(changed) != summary(find(orders_file, **question))
    asked = ["--target", question["target"]] if question else []
    ran = command("find", orders_file, *asked, *flags.split(), "--format", "json")
    assert json.loads(ran.out) == changed.to_dict()


def test_method_changes_the_route_and_not_the_findings(command, tmp_path):
    bits = np.random.default_rng(0).random((4000, 8)) < 0.5
    bits[:, 2] = bits[:, 0] ^ bits[:, 1]
    pl.DataFrame(bits).write_parquet(path := tmp_path / "bits.parquet")
    listed = []
    for method in ("exhaustive", "fourier"):
        findings = find(path, reference="uniform", method=method)
        flags = ["--reference", "uniform", "--method", method, "--format", "json"]
        assert json.loads(command("find", path, *flags).out) == findings.to_dict()
        assert findings.method == method
        listed.append(list(findings))
    assert listed[0] == listed[1] != []


def test_the_seed_can_change_the_leads_and_never_the_list(command, tmp_path):
    table = skewcube.datasets.flights().head(5000)
    table.write_parquet(path := tmp_path / "flights.parquet")
    one, other = (find(table, reference="uniform", depth=2, seed=seed) for seed in (0, 1))
    assert sorted(map(str, one)) == sorted(map(str, other)) and list(one) != list(other)
    ran = command("find", path, "--reference=uniform", "--depth=2", "--seed=1", "--format=json")
    assert json.loads(ran.out)["findings"] == other.to_dict()["findings"]


@pytest.mark.parametrize(("name", "good", "bad"), [("threads", 1, 0), ("memory_limit", "1kB", "x")])
def test_resources_are_checked_and_leave_the_result_alone(command, orders_file, name, good, bad):
    expected, flag = find(orders_file, "late"), f"--{name.replace('_', '-')}"
    assert find(orders_file, "late", **{name: good}) == expected
    asked = ["find", orders_file, "--target", "late", "--format", "json", flag]
    assert command(*asked, good).out == expected.to_json()
    assert command(*asked, bad).status == 2
