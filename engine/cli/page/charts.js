// A step chart for each count, derived against reported.
import { element } from "./dom.js";
import { cursorLine, findingCovers, gapCovers } from "./lanes.js";
import { end, trackOf, tracksOf, valueAt } from "./model.js";
import { clamp, placeOf, view } from "./view.js";

const sides = { derived: "━", reported: "╍" };

function stepPath(track, low, high) {
  const x = (time) => (clamp(placeOf(time), -0.01, 1.01) * 1000).toFixed(1);
  const y = (value) => (90 - ((value - low) / (high - low)) * 80).toFixed(1);
  const moves = track.values.map((value, at) => {
    if (value === null) return "";
    const start = (track.values[at - 1] ?? null) === null ? `M${x(track.times[at])} ` : "V";
    return `${start}${y(value)}H${x(track.times[at + 1] ?? view.to)}`;
  });
  return element("path", { class: track.view, d: moves.join("") });
}

function chartOf(resource, name) {
  const tracks = Object.keys(sides).map((side) => trackOf(resource, "count", side, name));
  const values = tracks.flatMap((track) => track?.values ?? []);
  const low = values.reduce((least, value) => Math.min(least, value), 0);
  const high = values.reduce((most, value) => Math.max(most, value), 1);
  const covers = findingCovers(resource, name);
  const readings = Object.entries(sides).map(
    ([side, stroke], at) =>
      tracks[at] &&
      element(
        "span",
        { class: side },
        `${stroke} ${side} `,
        element("b", {}, String(valueAt(tracks[at], view.at) ?? "–")),
      ),
  );
  return element(
    "figure",
    { "data-count": name },
    element("figcaption", {}, element("span", { class: "name" }, name), readings),
    end > 0 &&
      element(
        "div",
        { class: covers.length > 0 ? "track chart tall" : "track chart", "aria-hidden": true },
        covers,
        gapCovers(),
        element(
          "svg",
          { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
          tracks.map((track) => track && stepPath(track, low, high)),
        ),
        element("span", { class: "faint" }, String(high)),
        cursorLine(),
      ),
  );
}

// Those with a finding come first.
export function chartsOf(resource) {
  const names = new Set(tracksOf(resource, "count").map((track) => track.name));
  const disputed = resource.findings.map(({ field }) => field).filter((field) => names.has(field));
  return [...new Set([...disputed, ...names])].map((name) => chartOf(resource, name));
}
