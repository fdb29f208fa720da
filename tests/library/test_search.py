import json

import pytest

from lap_core import LapError, add, search
from tests.generated import CAPTIONS, write_dataset


@pytest.fixture
def site(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "d")], "site")


def test_a_sentence_finds_its_moments(workspace, site):
    hits = search(workspace, CAPTIONS["Fall"], limit=2)

    assert {(hit.video.name, hit.frame // 16) for hit in hits} == {("train3", 12), ("test3", 12)}
    assert hits[0].similarity == pytest.approx(1, abs=0.01)


def test_an_empty_library_says_what_search_needs(workspace):
    with pytest.raises(LapError, match="footage or captions"):
        search(workspace, "a red van")


def test_the_command_finds_other_moments_like_one(cli, workspace, site, tmp_path):
    add(workspace, [write_dataset(tmp_path / "e")], "other")
    like = "search", "--at", 6, "--dataset", "other", "--limit", 2, "--json"
    found = json.loads(cli(*like, "--like", "site/train3").stdout)

    assert {(hit["dataset"], hit["caption"]) for hit in found} == {("other", CAPTIONS["Fall"])}
    found = json.loads(cli(*like, "--like", "other/train3").stdout)
    assert [hit["name"] for hit in found if hit["caption"] == CAPTIONS["Fall"]] == ["test3"]
    assert "'site/train3'" in cli(*like, "--like", "train3").stderr
    assert CAPTIONS["Fire"] in cli("search", CAPTIONS["Fire"]).stdout.splitlines()[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a sentence"),
        (["fire", "--like", "train3", "--at", 1], "either a sentence"),
        ([" "], "Say what to search for"),
        (["--like", "nobody", "--at", 1], "no video 'nobody'"),
        (["--like", "train3", "--at", 99], "runs from 0 to 12.2 s"),
        (["fire", "--dataset", "elsewhere"], "'site'"),
    ],
)
def test_mistakes_name_their_remedy(cli, site, arguments, message):
    result = cli("search", *arguments)

    assert result.returncode == 1
    assert message in result.stderr
