"""A quick slice of ``python -m benchmarks verdicts``."""

import pytest

from benchmarks.verdicts import blind_spot, judgements, trial


@pytest.mark.parametrize("number", range(16))
def test_no_simulated_scan_gets_a_wrong_verdict(number):
    for row, accuracy, share, result in judgements([trial(number)]):
        if share < 0.93 and not blind_spot(row, accuracy):
            assert result != "pass", (accuracy, row)
        if share > 0.97 and row["on_the_ground"] >= 0.95:
            assert result != "fail", (accuracy, row)


@pytest.mark.parametrize(("number", "seed"), [(110, 2), (180, 2), (171, 3)])
def test_a_pass_that_slid_along_a_corridor_does_not_pass(number, seed):
    row = trial(number, seed)
    assert row["truth"]["absolute"] < 0.8 and row["results"]["absolute"] != "pass"


def test_a_shift_that_a_model_learned_is_not_counted_twice():
    row = trial(101, seed=2)
    assert row["truth"]["absolute"] > 0.97 and row["results"]["absolute"] != "fail"
