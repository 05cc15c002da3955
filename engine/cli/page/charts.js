// Draws a step chart for each count of a resource, with the derived and the reported values.
import { element } from "./dom.js";
import { end, trackOf, tracksOf, valueAt } from "./model.js";
import { cursorLine, findingOverlays, gapOverlays } from "./tracks.js";
import { clamp, positionOf, view } from "./view.js";

const lineSymbols = { derived: "━", reported: "╍" };

function stepPath(track, low, high) {
  const x = (time) => (clamp(positionOf(time), -0.01, 1.01) * 1000).toFixed(1);
  const y = (value) => (90 - ((value - low) / (high - low)) * 80).toFixed(1);
  const moves = track.values.map((value, at) => {
    if (value === null) return "";
    const start = (track.values[at - 1] ?? null) === null ? `M${x(track.times[at])} ` : "V";
    return `${start}${y(value)}H${x(track.times[at + 1] ?? view.to)}`;
  });
  return element("path", { class: track.view, d: moves.join("") });
}

function chartOf(resource, name) {
  const tracks = Object.keys(lineSymbols).map((side) => trackOf(resource, "count", side, name));
  const values = tracks.flatMap((track) => track?.values ?? []);
  const low = values.reduce((least, value) => Math.min(least, value), 0);
  const high = values.reduce((limit, value) => Math.max(limit, value), 1);
  const overlays = findingOverlays(resource, name);
  const legend = Object.entries(lineSymbols).map(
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
    element("figcaption", {}, element("span", { class: "name" }, name), legend),
    end > 0 &&
      element(
        "div",
        { class: overlays.length > 0 ? "track chart tall" : "track chart", "aria-hidden": true },
        overlays,
        gapOverlays(),
        element(
          "svg",
          { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
          tracks.map((track) => track && stepPath(track, low, high)),
        ),
        element("span", { class: "muted" }, String(high)),
        cursorLine(),
      ),
  );
}

// Counts that have an audit finding come first.
export function chartsOf(resource) {
  const names = new Set(tracksOf(resource, "count").map((track) => track.name));
  const withFindings = resource.findings
    .flatMap((finding) => [finding, ...finding.alsoWrong])
    .map(({ field }) => field)
    .filter((field) => names.has(field));
  return [...new Set([...withFindings, ...names])].map((name) => chartOf(resource, name));
}
