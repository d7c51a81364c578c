from pointsure.core.words import mm, number, percent, percent_range


def test_rounding_never_crosses_a_limit():
    shares = [0.9496, 0.9504, 0.99996, 1e-6, 0, 1]
    assert [*map(percent, shares)] == ["94.96%", "95.0%", ">99.9%", "<0.1%", "0.0%", "100.0%"]
    assert [mm(15.04), mm(14.96), mm(22.003, 22)] == ["15.04", "15.0", "22.003"]
    assert number(-0.001) == "0.00"
    assert percent_range(0.9, 0.9496) == "90.0% to 94.96%"
    assert percent_range(0.97, 0.9701) == "97.0%"


def test_what_is_unknown_is_a_dash():
    assert {mm(None), mm(float("nan")), percent(None), percent(float("nan"))} == {"-"}
