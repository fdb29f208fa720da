"""What a user sees and does on the pages."""

import re

from playwright.sync_api import expect

from tests.app.server import wait_for

_READ_BARS = """(video) => {
  if (video.seeking || video.readyState < 2) return null;
  const context = new OffscreenCanvas(100, 100).getContext("2d");
  context.drawImage(video, 0, 0, 100, 100);
  const bit = (n) => Number(context.getImageData(10 * n + 5, 25, 1, 1).data[1] > 127);
  return parseInt(Array.from({ length: 10 }, (_, n) => bit(n)).join(""), 2);
}"""


class Viewer:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".viewer")
        self.video = page.locator(".viewer video")
        self.canvas = page.locator(".timeline > canvas")
        expect(self.root).to_have_attribute("data-video", re.compile(r"\d+"))

    @classmethod
    def open(cls, page, server, video, **place):
        query = "".join(f"&{name}={value}" for name, value in place.items())
        page.goto(server.url(f"review?video={video.id}{query}"))
        return cls(page)

    @property
    def frame(self):
        return int(self.root.get_attribute("data-frame"))

    @property
    def visible_s(self):
        return self.inside("[viewer.timeline.start, viewer.timeline.length]")

    def inside(self, expression):
        return self.root.evaluate(f"({{ viewer }}) => {expression}")

    def point(self, frame, row=-1):
        """Where a frame is drawn on a row of the timeline; by default the last row of Ψ."""
        track = f"viewer.timeline.tracks.at({row})"
        wait_for(lambda: self.inside(f"{track}.top !== undefined"))
        start_s, length_s = self.visible_s
        seconds, gutter, width, top = self.inside(
            f"[viewer.review.middleOf({frame}), viewer.timeline.gutter,"
            f" viewer.timeline.width, {track}.top]"
        )
        return {"x": round(gutter + (seconds - start_s) / length_s * width), "y": top + 8}

    def click_psi(self, frame):
        self.canvas.click(position=self.point(frame))

    def seek(self, frame):
        """For videos with more frames than the timeline has pixels."""
        self.inside(f"viewer.player.seek({frame})")

    def play_beyond(self, frame):
        self.page.keyboard.press("Space")
        wait_for(lambda: self.frame > frame)

    def pause(self):
        self.video.evaluate(
            "(video) => video.paused || new Promise((done) => {"
            " video.addEventListener('pause', done, { once: true }); video.pause(); })"
        )

    def expect_frame(self, frame, number=None):
        """The timeline is on `frame`, and the picture shows `number`."""
        wanted, seen = (frame, frame if number is None else number), []
        try:
            wait_for(lambda: seen.append(self._shown()) or seen[-1] == wanted)
        except AssertionError:
            notice = self.root.locator(".notice").inner_text()
            raise AssertionError(f"shows {seen[-1]}, not {wanted}. {notice}") from None

    def _shown(self):
        return self.frame, self.video.evaluate(_READ_BARS)


class Table:
    """Streamlit draws it on a canvas, and mirrors the cells as text for screen readers."""

    _HEADER, _ROW = 36, 52

    def __init__(self, page):
        self.page = page
        self.grid = page.locator(".st-key-library-table").get_by_test_id("stDataFrame")

    def expect_rows(self, count):
        expect(self.grid.locator("tbody tr")).to_have_count(count)

    def row_of(self, name):
        def find():
            rows = self.grid.locator("tbody tr").all_text_contents()
            return [n for n, text in enumerate(rows) if name in text]

        return wait_for(find)[0]

    def click(self, row, x):
        position = {"x": x, "y": self._HEADER + self._ROW * (row + 0.5)}
        self.grid.hover(position=position)
        self.grid.click(position=position, delay=100)

    def choose(self, row):
        self.click(row, 18)

    def open(self, row):
        self.click(row, 160)

    def edit(self, row, title, text):
        column = self.grid.locator("thead th").all_text_contents().index(title)
        self.click(row, 80)
        for step in range(1, column + 1):
            cell = self.grid.get_by_test_id(f"glide-cell-{step}-{row}")
            expect(cell).to_have_attribute("aria-selected", "true")
            self.page.keyboard.press("ArrowRight" if step < column else "Enter")
        editor = self.page.locator(".gdg-input")
        editor.fill(text)
        editor.press("Enter")


def wait_until_idle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
