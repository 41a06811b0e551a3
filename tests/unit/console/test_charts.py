import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.web import charts


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 10**6)), min_size=1, max_size=30))
def test_bars_stay_inside_their_chart_and_keep_their_proportions(values):
    chart = charts.bars([("", {"a": a, "b": b}) for a, b in values], {"a": "A", "b": "B"})

    assert all(each.y >= -1e-9 and each.x + each.width <= 100 for each in chart.blocks)
    assert sum(each.height for each in chart.blocks) * chart.top / 100 == pytest.approx(sum(map(sum, values)))


def test_a_stretch_with_no_samples_is_not_drawn():
    assert charts.area([(0, 1), (2, 2), (98, 1), (100, 0)], []).lines == [
        "0.00,50.00 2.00,0.00",
        "98.00,50.00 100.00,100.00",
    ]
