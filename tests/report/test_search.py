"""What the search box matches, in a real browser."""

from playwright.sync_api import expect
from report_reading import listed, report_html

from skewcube.columns.conditions import Equals, Interval, Missing

CUBES = {
    "male": [Equals("sex", "Male")],
    "female": [Equals("sex", "Female"), Equals("carrier", "EV")],
    "houston": [Equals("dest", "HOU")],
    "morning": [Interval("hour", None, 12), Equals("dest", "ATL")],
    "evening": [Interval("hour", 12, None), Equals("carrier", "EV")],
    "office": [Interval("hour", 8, 12)],
    "other hour": [Interval("arr_hour", None, 12)],
    "long": [Interval("hour", None, 120)],
    "islands": [Equals("home country", "Trinidad and Tobago")],
    "poor": [Equals("income", "<=50K")],
    "no job": [Missing("job")],
    "any pay": [Interval("pay", None, None), Missing("tips")],
    "camel": [Equals("DepDelay", 5)],
}
QUERIES = {
    "sex = Male": ["male"],
    "male": ["male"],
    "sex = fem": ["female"],
    "dest = HOU": ["houston"],
    "dest = ORD": [],
    "hour < 12": ["morning", "office"],
    "hour < 1": [],
    "hour >= 12": ["evening"],
    "hour>=8": ["office"],
    "8 <= hour < 12": ["office"],
    "carrier=EV": ["female", "evening"],
    "carrier == 'ev'": ["female", "evening"],
    "carrier =": ["female", "evening"],
    "carrier=EV hour>=12": ["evening"],
    "hour >= 12 and carrier = EV": ["evening"],
    "carrier = EV female": ["female"],
    "home country = Trinidad and Tobago": ["islands"],
    "home country = Trin": ["islands"],
    "income = <=50K": ["poor"],
    "job is missing": ["no job"],
    "pay is missing": [],
    "delay": ["camel"],
    "(.*": [],
}


def test_a_condition_matches_whole_and_a_word_from_its_start(visit, saved):
    findings = [
        saved["findings"][0] | {"conditions": [own.to_dict() for own in cube], "parents": []}
        for cube in CUBES.values()
    ]
    page = visit(report_html(saved | {"findings": findings, "pairs": []}))
    matched = {}
    for query in QUERIES:
        page.fill("#search", query)
        matched[query] = [list(CUBES)[at] for at in listed(page)]
    assert matched == QUERIES
    expect(page.locator("#status")).to_contain_text("None of the 13 findings")
