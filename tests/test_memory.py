import pytest

from lap_core import memory


@pytest.fixture(autouse=True)
def _off_afterwards():
    yield
    memory.allow(0)


def stream(number):
    return memory.keep(number, lambda: "read", lambda _: ("copied", 10))


def test_nothing_is_kept_or_copied_until_it_is_allowed():
    assert [stream(0), stream(0)] == ["read", "read"]


def test_a_library_that_is_too_large_is_seldom_copied_and_pushes_out_no_result():
    memory.allow(2_000)
    memory.keep_result("baseline", lambda: "first", len)
    copies = sum(stream(number) == "copied" for number in range(10_000))

    assert 200 < copies < 1_000
    assert memory.keep_result("baseline", lambda: "again", len) == "first"
