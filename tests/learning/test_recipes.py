import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from lap_core.errors import LapError
from lap_core.learning.recipes import load_recipe, parse_settings

CLEAN = "base: paper\nsteps: 10\nmpl: false\nlearning_rate: 0.001\nstreams: ['007', '01_0014']\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "mine.yaml"

    def load(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return load_recipe(path)

    return load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", " \r\n\r\n").replace(": ", " :\xa0"),
        CLEAN.upper(),
        CLEAN.replace("learning_rate: 0.001", "Learning rate: 0,001"),
        CLEAN.replace("0.001", "1e-3").replace("false", "No").replace("s: 10", "s: 010"),
        CLEAN.replace("'", ""),
    ],
)
def test_recipes_as_people_save_them_read_like_the_clean_one(load, text, encoding):
    assert load(CLEAN).streams == ("007", "01_0014")
    assert load(text, encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CLEAN}Steps: 20", "line 6: 'steps' is set on line 2 too"),
        ("mpl: true\nsteps: 1,500", "line 2: The setting steps is '1,500'"),
        ("\nstep: 5", "line 2: This recipe has no setting 'step'"),
        ("base: mine", "line 1: The setting base is 'mine'"),
        pytest.param(f"{LAUGHS}base: *a60", "limit of 20,000 values", id="aliases"),
        pytest.param("#" * 1_000_001, "over 1 MB", id="large"),
    ],
)
def test_mistakes_name_file_line_and_cause(load, text, message):
    with pytest.raises(LapError, match=f"mine.yaml.*{message}"):
        load(text)


@given(
    st.fixed_dictionaries(
        {"steps": st.integers(1, 100_000), "pal": st.booleans()},
        optional={
            "learning_rate": st.none() | st.floats(0, 1),
            "pal_threshold": st.just("dynamic") | st.floats(0, 1),
            "losses": st.just({"my_Module:Loss": 0.5}),
        },
    )
)
def test_a_file_and_assignments_give_the_recipe_of_their_values(load, settings):
    expected = load_recipe("default", settings)
    written = (yaml.safe_dump(v, default_flow_style=True).split("\n")[0] for v in settings.values())
    assignments = [f"{name}={text}" for name, text in zip(settings, written, strict=True)]

    assert load(yaml.safe_dump(settings)) == expected
    assert load_recipe("default", parse_settings(assignments)) == expected
