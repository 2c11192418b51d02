import pytest

from tests.tablebases import SMALL


@pytest.mark.slow
@pytest.mark.extra("torch")
def test_a_network_learns_exact_values(table):
    import exact_values

    assert exact_values.train(SMALL, steps=0) < 0.4 < 0.7 < exact_values.train(SMALL, steps=200)


@pytest.mark.slow
def test_a_shallow_search_converts_only_shallow_wins(table):
    import convert_wins

    assert set(convert_wins.conversions(SMALL, "perfect", games=20).values()) == {1}
    shares = convert_wins.conversions(SMALL, "alphabeta:3", games=20)
    assert shares[1, 1] == shares[2, 2] == 1
    assert shares[11, 20] < 0.5
