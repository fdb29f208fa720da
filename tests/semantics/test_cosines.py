import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lap_core import memory
from lap_core.encoders.vectors import unit
from lap_core.semantics.cosines import Cosines

RNG = np.random.default_rng(0)
ROWS, VECTORS = (
    RNG.normal(size=(1_100, 16)).astype(np.float16),
    RNG.normal(size=(16, 60)).astype("f"),
)


@given(st.lists(st.lists(st.integers(0, 59), min_size=1, max_size=55), min_size=1, max_size=4))
def test_what_is_remembered_through_edits_is_what_would_be_computed(dictionaries):
    try:
        memory.allow()
        for chosen in dictionaries:
            found = np.concatenate(list(Cosines(VECTORS[:, chosen]).in_chunks(ROWS, key="rows")))
            np.testing.assert_allclose(found, unit(ROWS) @ VECTORS[:, chosen], atol=1e-5)
    finally:
        memory.allow(0)
