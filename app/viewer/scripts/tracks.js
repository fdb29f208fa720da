// The rows of the timeline. Each has a label, a height, a way to draw itself and a hover text.
// `draw` gets a context whose origin is the row's top left, and the view: its size, its colours,
// `x(seconds)`, and `columnPeaks(values)`. A `heading` is an element that takes the label's place.

import { clockTime, spanAt } from "./review.js";

const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const ALARM = "#e8590c";
const TRUTH = "#7c5cdb";
const PSEUDO_LABEL = "#d9a514";
const HEAT = {
  dark: [[26, 34, 43], [84, 44, 92], [200, 62, 66], [247, 140, 38], [253, 231, 140]],
  light: [[238, 242, 245], [253, 216, 150], [246, 142, 62], [205, 56, 50], [104, 18, 68]],
};

export function axisTrack(review) {
  return {
    label: review.wallClock(0)?.slice(0, 10) ?? "Time",
    height: 22,
    scrubs: true,
    draw(context, view) {
      const step = TICK_STEPS_S.find((each) => (each / view.length) * view.width > 84) ?? 604800;
      const offset = (review.clockStart ?? 0) / 1000;
      context.fillStyle = view.colours.faint;
      for (let n = Math.ceil((view.start + offset) / step); n * step - offset <= view.start + view.length; n++) {
        const time = n * step - offset;
        const wall = review.wallClock(time + 1e-3)?.slice(11, step < 1 ? 21 : step < 60 ? 19 : 16);
        const newDay = (n * step) % 86400 === 0 ? review.wallClock(time + 1e-3)?.slice(0, 10) : null;
        const label = newDay ?? wall ?? clockTime(time, step < 1 ? 1 : 0);
        context.fillRect(view.x(time), 6, 1, 16);
        if (view.x(time) + 6 + context.measureText(label).width < view.width) {
          context.fillText(label, view.x(time) + 5, 11);
        }
      }
    },
  };
}

export function filmstripTrack(review, pictures) {
  return {
    label: "Frames",
    height: 54,
    gap: 4,
    exactFrames: [],
    draw(context, view) {
      const width = Math.max(30, this.height * pictures.aspect);
      const step = (width / view.width) * view.length;
      const frames = [];
      for (let n = Math.floor(view.start / step); n * step < view.start + view.length; n++) {
        frames.push(review.frameAt((n + 0.5) * step));
        pictures.draw(context, frames.at(-1), view.x(n * step), 0, width - 1, this.height);
      }
      const isFinerThanThumbnails = frames.at(-1) - frames[0] < pictures.framesPerThumbnail * (frames.length - 1);
      this.exactFrames = isFinerThanThumbnails ? frames : [];
    },
  };
}

export function scoreTrack(review, comparison) {
  return {
    label: "Anomaly score",
    heading: comparison.legend,
    height: 76,
    gap: 4,
    describe(frame) {
      const { rival } = comparison;
      const scoreOf = ({ scores, edges }) => scores[spanAt(edges, frame)].toFixed(2);
      if (!rival) return `Score ${scoreOf(review)}`;
      return `${review.scoredBy}: ${scoreOf(review)}\n${rival.name}: ${scoreOf(rival)} (threshold ${rival.threshold.toFixed(2)})`;
    },
    draw(context, view) {
      drawScores(context, view, this.height, review, review.threshold);
      hatch(context, view, review.skimmed, this.height, 0.3);
      context.fillStyle = ALARM;
      for (const event of review.events) view.fillFrames(event.start_frame, event.end_frame, 3);
      context.strokeStyle = view.colours.ink;
      if (comparison.rival) context.stroke(curveOf(view, this.height, comparison.rival));
      context.fillStyle = view.colours.faint;
      context.fillText(`threshold ${review.threshold.toFixed(2)}`, 5, Math.max(9, levelOf(review.threshold, this.height) - 8));
    },
  };
}

export function forecastTrack(review, forecast) {
  return {
    label: "Forecast",
    heading: forecast.heading,
    height: forecast.isOn ? 48 : 24,
    gap: 4,
    describe: (frame) => (forecast.curve ? `An event within ${forecast.horizon} s, from past frames alone: ${forecast.at(frame).toFixed(2)}` : ""),
    draw(context, view) {
      if (forecast.curve) return drawScores(context, view, this.height, forecast.curve, review.threshold);
      context.fillStyle = view.colours.faint;
      if (forecast.isOn) context.fillText(forecast.remark, 5, this.height / 2);
    },
  };
}

const levelOf = (score, height) => 5 + (1 - score) * (height - 6);

function curveOf(view, height, { scores, edges }) {
  const path = new Path2D();
  view.columnPeaks(scores, edges).forEach((score, x) => path.lineTo(x + 0.5, levelOf(score, height)));
  return path;
}

/** A filled curve that changes colour at the threshold. */
function drawScores(context, view, height, timeline, threshold) {
  context.fillStyle = view.colours.panel;
  context.fillRect(0, 0, view.width, height);
  const curve = curveOf(view, height, timeline);
  const area = new Path2D(curve);
  area.lineTo(view.width, height);
  area.lineTo(0, height);
  const level = levelOf(threshold, height);
  const colour = context.createLinearGradient(0, level - 0.5, 0, level + 0.5);
  colour.addColorStop(0, ALARM);
  colour.addColorStop(1, view.colours.primary);
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.5, globalAlpha: 0.25 });
  context.fill(area);
  context.globalAlpha = 1;
  context.stroke(curve);
  context.fillStyle = view.colours.faint;
  for (let x = 0; x < view.width; x += 8) context.fillRect(x, level, 4, 1);
}

export function skimTrack(ranges) {
  const describe = (holds) => (holds ? "Only skimmed: a brief event can be missing here" : "Analysed in full");
  const band = bandTrack("Only skimmed (hatched)", ranges, "transparent", describe);
  return {
    ...band,
    draw(context, view) {
      band.draw(context, view);
      hatch(context, view, ranges, band.height, 1);
    },
  };
}

function hatch(context, view, ranges, height, opacity) {
  if (!ranges.length) return;
  const tile = new OffscreenCanvas(8, 8).getContext("2d");
  tile.fillStyle = view.colours.faint;
  for (let x = 0; x < 8; x++) tile.fillRect(x, 7 - x, 1.3, 1);
  Object.assign(context, { fillStyle: context.createPattern(tile.canvas, "repeat"), globalAlpha: opacity });
  for (const [start, end] of ranges) view.fillFrames(start, end, height);
  context.globalAlpha = 1;
}

export function truthTrack(truth) {
  const label = truth.length ? "Truth" : "Truth: normal throughout";
  return bandTrack(label, truth, TRUTH, (holds) => `Truth: ${holds ? "abnormal" : "normal"}`);
}

/** Until the `ranges` have arrived, the row keeps their place and shows a `remark`. */
export function pseudoLabelTrack({ ranges, remark }) {
  const describe = (holds) => remark ?? `Pseudo label: ${holds ? "abnormal" : "normal"}. A mark overrules it.`;
  return bandTrack("Pseudo labels", ranges ?? [], PSEUDO_LABEL, describe, remark);
}

function bandTrack(label, ranges, colour, describe, remark = "") {
  return {
    label,
    height: 14,
    gap: 4,
    describe: (frame) => describe(ranges.some(([start, end]) => start <= frame && frame < end)),
    draw(context, view) {
      context.fillStyle = view.colours.panel;
      context.fillRect(0, 0, view.width, this.height);
      context.fillStyle = colour;
      for (const [start, end] of ranges) view.fillFrames(start, end, this.height);
      context.fillStyle = view.colours.faint;
      context.fillText(remark, 5, this.height / 2 + 1);
    },
  };
}

export function legendTrack(review) {
  return {
    label: `Prompt match (Ψ)${review.reasons ? ", not in the score" : ""}`,
    height: 22,
    draw(context, view) {
      const ramp = heatRamp(view.colours.scheme);
      const left = view.width - 138;
      for (let x = 0; x < 96; x++) {
        context.fillStyle = `rgb(${ramp[Math.round((x / 95) * 255)].slice(0, 3)})`;
        context.fillRect(left + x, 7, 1.5, 8);
      }
      context.fillStyle = view.colours.faint;
      context.fillText("weak", left - 33, 11);
      context.fillText("strong", left + 102, 11);
    },
  };
}

export function promptTrack(review, row) {
  const { text, category } = review.prompts[row];
  return { ...heatTrack(review, text, `${text} (${category})`, review.matches(row)), isMinor: true };
}

export function motionTrack(review) {
  return { ...heatTrack(review, "Sudden motion", "Sudden motion", review.motion), height: 14 };
}

function heatTrack(review, label, description, values) {
  return {
    label,
    height: 17,
    gap: 1,
    describe: (frame) => `${description}: ${(values[review.spanOf(frame)] / 255).toFixed(2)}`,
    draw(context, view) {
      const ramp = heatRamp(view.colours.scheme);
      const peaks = view.columnPeaks(values);
      const pixels = new ImageData(peaks.length, 1);
      for (let byte = 0; byte < pixels.data.length; byte++) pixels.data[byte] = ramp[peaks[byte >> 2]][byte & 3];
      const strip = new OffscreenCanvas(peaks.length, 1);
      strip.getContext("2d").putImageData(pixels, 0, 0);
      context.imageSmoothingEnabled = false;
      context.drawImage(strip, 0, 0, peaks.length, this.height);
    },
  };
}

const ramps = {};
function heatRamp(scheme) {
  const stops = HEAT[scheme];
  return (ramps[scheme] ??= Array.from({ length: 256 }, (_, value) => {
    const position = (value / 256) * (stops.length - 1);
    const [from, to, share] = [stops[Math.floor(position)], stops[Math.floor(position) + 1], position % 1];
    return [...from.map((channel, n) => Math.round(channel + (to[n] - channel) * share)), 255];
  }));
}
