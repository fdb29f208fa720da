"""What a camera's earlier footage and an analyst's dismissals do to its later events."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest

from lap_core import Dictionary, add, list_videos
from lap_core.library.editing import edit_videos
from lap_core.library.events import EventQuery, decide, list_events
from lap_core.library.explanation import explain
from lap_core.library.manage import remove_videos
from lap_core.library.marks import Verdict, give_verdicts, undo_changes
from lap_core.scoring.writing import count_unwritten, write_events
from lap_core.workspace.dictionaries import save_dictionary
from tests.concepts import FIGHT, FIRE, embed, picture

CALM, LAMP = picture(), picture(fire=0.25)


@pytest.fixture
def record(workspace, tmp_path, tiny_encoder, monkeypatch):
    """Adds a picture a second as a camera's file. Each file starts an hour after the last."""
    monkeypatch.setattr(
        "lap_core.encoders.image_text.ImageTextEncoder.embed_sentences",
        lambda _, texts, *__: embed(texts),
    )
    save_dictionary(workspace, Dictionary("two", (FIRE, FIGHT)))

    def add_file(name, pictures, camera="gate"):
        (stream := tmp_path / f"{name}/features/visual").mkdir(parents=True)
        (stream / "stream.json").write_text(
            json.dumps({"encoder": tiny_encoder, "rows": "snippets"})
        )
        np.save(stream / f"{name}.npy", np.array(pictures))
        start = datetime(2026, 3, 14) + timedelta(hours=len(list_videos(workspace)))
        line = f"{name},,{camera},{start},{16 * len(pictures)},16"
        (tmp_path / name / "labels.csv").write_text(
            f"video,label,camera,start_time,frames,fps\n{line}"
        )
        [video] = add(workspace, tmp_path / name, "site").videos
        return video

    return add_file


def around(shown):
    return [CALM] * 10 + [shown] * 4 + [CALM] * 10


def states(workspace):
    write_events(workspace)
    return {each.video.name: each.state for each in list_events(workspace, EventQuery())}


def dismiss(workspace, video):
    write_events(workspace)
    return decide(
        workspace, list_events(workspace, EventQuery(video_ids=[video.id])), confirmed=False
    )


def test_a_dismissal_ends_its_look_alikes_and_nothing_else_until_it_is_undone(workspace, record):
    earlier, judged = record("earlier", around(LAMP)), record("judged", around(LAMP))
    record("later", around(picture(fire=0.255)))
    record("a blaze", around(picture(fire=0.35)))
    record("a fight", around(picture(fight=0.25)))
    record("another sight", around(picture("other place", fire=0.25)))
    record("another camera", around(LAMP), camera="yard")
    before, changes = states(workspace), dismiss(workspace, judged)

    assert explain(workspace, earlier).events == []
    assert count_unwritten(workspace) == 6
    assert before.keys() - states(workspace).keys() == {"earlier", "later"}
    assert states(workspace)["judged"] == "dismissed"
    undo_changes(workspace, changes)
    assert states(workspace) == before == dict.fromkeys(before, "open")


def test_what_was_confirmed_stays_an_event(workspace, record):
    judged, confirmed = record("judged", around(LAMP)), record("confirmed", around(LAMP))
    dismiss(workspace, judged)
    assert states(workspace) == {"judged": "dismissed"}

    give_verdicts(workspace, [Verdict(confirmed.id, 160, 224, "Fire")])
    assert states(workspace) == {"judged": "dismissed", "confirmed": "confirmed"}


@pytest.mark.parametrize("change", ["removed", "moved", "tested", "overruled"])
def test_a_dismissal_stops_teaching_when_it_no_longer_applies(workspace, record, change):
    record("other", around(LAMP))
    judged = record("judged", around(LAMP))
    edit_videos(workspace, {judged.id: {"label": "normal", "split": "train"}})
    dismiss(workspace, judged)
    assert "other" not in states(workspace)

    {
        "removed": lambda: remove_videos(workspace, [judged.id]),
        "moved": lambda: edit_videos(workspace, {judged.id: {"scene": "yard"}}),
        "tested": lambda: edit_videos(workspace, {judged.id: {"split": "test"}}),
        "overruled": lambda: give_verdicts(workspace, [Verdict(judged.id, 0, 380, "Fire")]),
    }[change]()
    assert states(workspace)["other"] == "open"


def test_a_camera_remembers_its_usual_across_gaps(workspace, record):
    first = record("first", [LAMP] * 1000)
    record("second", [LAMP] * 1000)
    third = record("third", [LAMP] * 20)
    record("another camera", [LAMP] * 20, camera="yard")

    assert states(workspace).keys() == {"first", "second", "another camera"}
    assert explain(workspace, third).events == []
    remove_videos(workspace, [first.id])
    assert "third" in states(workspace)
