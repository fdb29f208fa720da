"""Marks, verdicts and undo in any order, against a list in which the last word wins."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from lap_core import add
from lap_core.library.events import EventQuery, decide, list_events
from lap_core.library.marks import MarkChange, change_marks, undo_changes
from lap_core.workspace.events import OWN_LEVEL, State
from lap_core.workspace.tables import EventRow
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import get_video
from tests.generated import write_dataset

# Few enough that they often nest and repeat, as one event does under several thresholds.
STRETCHES = [(0, 12), (2, 10), (4, 8), (4, 6), (7, 12)]
stretches, labels = st.sampled_from(STRETCHES), st.sampled_from(["normal", "Fire", "Fox"])


def as_mark(said):
    return dict(zip(("start_frame", "end_frame", "label", "note"), said, strict=True))


class Marking(RuleBasedStateMachine):
    def __init__(self, workspace, video_id):
        super().__init__()
        self.workspace, self.video_id, self.said, self.steps = workspace, video_id, [], []
        change_marks(workspace, [MarkChange(video_id, mark, None) for mark in self.video().marks])

    def video(self):
        return get_video(self.workspace, self.video_id)

    def event(self, start, end):
        stored = list_events(self.workspace, EventQuery())
        return next(each for each in stored if each.pieces == [(self.video_id, start, end)])

    def expect(self, saved, said):
        self.steps.append((saved, self.said))
        self.said = said

    def change(self, before, after):
        change = MarkChange(self.video_id, before and as_mark(before), after and as_mark(after))
        return change_marks(self.workspace, [change])

    def without(self, *marks):
        return [each for each in self.said if each not in marks]

    @rule(stretch=stretches, label=labels)
    def draw(self, stretch, label):
        mark = (*stretch, label, "")
        self.expect(self.change(None, mark), [*self.without(mark), mark])

    @rule(stretch=stretches, confirmed=st.booleans())
    def judge(self, stretch, confirmed):
        earlier = next(
            (each for each in self.said[::-1] if each[:2] == stretch), (*stretch, "normal", "")
        )
        category = "Fire" if earlier[2] == "normal" else earlier[2]
        mark = (*stretch, category if confirmed else "normal", earlier[3])
        saved = decide(self.workspace, [self.event(*stretch)], confirmed=confirmed)
        self.expect(saved, [*self.without(earlier, mark), mark])

        wanted = State.CONFIRMED if confirmed else State.DISMISSED
        assert self.event(*stretch).state == wanted

    @precondition(lambda self: self.said)
    @rule(number=st.integers(0, 9), stretch=stretches, label=labels)
    def edit(self, number, stretch, label):
        earlier = self.said[number % len(self.said)]
        mark = (*stretch, label, earlier[3])
        self.expect(self.change(earlier, mark), [*self.without(earlier, mark), mark])

    @precondition(lambda self: self.said)
    @rule(number=st.integers(0, 9))
    def add_to_a_note(self, number):
        earlier = self.said[number % len(self.said)]
        mark = (*earlier[:3], f"{earlier[3]}x")
        said = [mark if each == earlier else each for each in self.without(mark)]
        self.expect(self.change(earlier, mark), said)

    @precondition(lambda self: self.said)
    @rule(number=st.integers(0, 9))
    def delete(self, number):
        earlier = self.said[number % len(self.said)]
        self.expect(self.change(earlier, None), self.without(earlier))

    @precondition(lambda self: self.steps)
    @rule()
    def undo(self):
        saved, self.said = self.steps.pop()
        undo_changes(self.workspace, saved)

    @invariant()
    def everyone_hears_the_latest_word(self):
        video = self.video()
        latest = {
            f: label != "normal" for start, end, label, _ in self.said for f in range(start, end)
        }
        assert video.marks == [as_mark(each) for each in self.said]
        assert video.is_normal == (not any(latest.values()))
        if taught := Timelines(self.workspace.root, video).marks():
            assert {f: bool(taught.values[taught.spans.index_of(f)]) for f in latest} == latest
        stored = {
            each.pieces[0][1:]: each.state for each in list_events(self.workspace, EventQuery())
        }
        for start, end in STRETCHES:
            is_confirmed = latest.get(start + 1, any(map(latest.get, range(start, end))) or None)
            state = {True: State.CONFIRMED, False: State.DISMISSED, None: State.OPEN}[is_confirmed]
            assert stored[start, end] == state


def test_the_latest_word_wins_and_undo_brings_back_the_one_before(workspace, tmp_path):
    [video] = add(
        workspace, write_dataset(tmp_path / "in", ["normal"], [], captions=False), "site"
    ).videos
    about = {
        "level": OWN_LEVEL,
        "dataset_id": video.dataset_id,
        "category": "Fire",
        "state": "open",
    }
    about |= dict.fromkeys(("video_id", "peak_video_id"), video.id)
    about |= dict.fromkeys(("start_s", "end_s", "score", "peak_at_s", "doubt"), 0)
    about |= dict.fromkeys(("version", "prompt", "note"), "")
    with workspace.write() as session:
        for start, end in STRETCHES:
            peak = dict.fromkeys(("peak_frame", "peak_at_frame"), start + 1)
            session.add(EventRow(**about, **peak, start_frame=start, end_frame=end))
    quick = settings(max_examples=12, stateful_step_count=25)

    run_state_machine_as_test(lambda: Marking(workspace, video.id), settings=quick)
