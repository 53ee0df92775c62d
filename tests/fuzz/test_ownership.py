"""A seeded slice of the borrow checker's fuzzer."""

from collections import Counter
from itertools import islice

import pytest

from fuzz import ownership
from rs2cu.errors import CompileError
from support.oracle import needs_rustc


@needs_rustc
def test_no_valid_mutant_is_refused_and_most_invalid_ones_are():
    trials = list(islice(ownership.trials(seed=1), 12))
    assert [each.name for each in trials if each.verdict == "wrongly refused"] == []
    counts = Counter(each.verdict for each in trials)
    assert counts["both reject"] > counts["missed"]


@needs_rustc
@pytest.mark.parametrize(
    ("answer", "status", "printed"),
    [(CompileError("no"), 1, "1 wrongly refused"), (None, 0, "accepts 1 of the 1 that rustc")],
)
def test_a_disagreement_is_reported_and_saved(
    answer, status, printed, tmp_path, monkeypatch, capsys
):
    source = "fn f(x: &mut u8) { let y = x; }" if answer else "fn f(x: &mut u8) { { x }; *x; }"
    monkeypatch.setattr(ownership, "MUTATIONS", {"fixed": lambda *_: source})
    monkeypatch.setattr(ownership, "rejection_by_rs2cu", lambda _: answer)
    assert ownership.main(["--mutants", "1", "--save", str(tmp_path)]) == status
    assert printed in capsys.readouterr().out
    assert [path.read_text() for path in tmp_path.iterdir()] == [source]
