from dataclasses import replace

from skewcube.fourier.finders import choose, matmul
from skewcube.fourier.finders.problem import Problem


def test_matrix_products_run_only_by_name_even_if_they_look_free(monkeypatch):
    problem, plan_with = Problem(4096, 2000, 3, 0.75, 1e-12), matmul.plan_with
    monkeypatch.setattr(matmul, "plan_with", lambda *given: replace(plan_with(*given), seconds=0))
    assert choose(problem).name in ("scan", "hashing")
    assert choose(problem, "matmul").name == "matmul"
