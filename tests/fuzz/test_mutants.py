"""A seeded slice of the front end's fuzzer."""

from collections import Counter
from itertools import islice

from fuzz.mutants import trials


def test_damaged_sources_give_only_compile_errors():
    results = list(islice(trials(seed=1), 200))
    assert [(text, result) for _, text, result in results if result.startswith("fault")] == []
    counts = Counter(result for _, _, result in results)
    assert min(counts["ok"], counts["error"]) > 20
