import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trackbench.core.fixed_point import parse_fixed_point


@given(
    arrays(float, (3, 4), elements=st.floats(-1e6, 1e6)), st.integers(0, 9), st.sampled_from(",\t ")
)
def test_numbers_are_the_same_floats_to_the_last_bit(values, decimals, separator):
    cells = [[f"{value:.{decimals}f}" for value in row] for row in values]
    found = parse_fixed_point(
        "\n".join(map(separator.join, cells)), "," if separator == "," else None
    )
    assert found.tolist() == [list(map(float, row)) for row in cells]


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            ["1.5", "-2.0", ".5", "7", "1.25", "-", ".", "1.2.3", ".-5", "", "1e1", "1.5 "]
        ),
        min_size=1,
        max_size=3,
    )
)
def test_other_text_is_left_to_numpy_or_read_as_numpy_would(cells):
    if (found := parse_fixed_point(",".join(cells), ",")) is not None:
        assert np.array_equal(found, [list(map(float, cells))])
