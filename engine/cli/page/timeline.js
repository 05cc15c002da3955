// Draws only the lines that are in sight, so that thousands cost no more than a few.
import { hasTimes, ticksBetween } from "./clock.js";
import { byId, element, faint, fill } from "./dom.js";
import {
  beforeCapture,
  conditionSpans,
  cursorLine,
  findingCovers,
  gapCovers,
  resourceTrack,
  stateWords,
  tickMark,
  troubleOf,
} from "./lanes.js";
import { listLines } from "./lines.js";
import { existsAt, headlineAt, trackOf, valueAt } from "./model.js";
import { view } from "./view.js";

export const layout = { lines: [] };

const indent = (depth) => ({ paddingLeft: `${6 + depth * 14}px` });
const trackCell = (...children) =>
  element("div", { class: "track", "aria-hidden": true }, beforeCapture(), children, cursorLine());

export function absenceOf(resource) {
  if (view.at >= resource.removed) return "deleted";
  if (resource.isShortened) return "left out of the page";
  return resource.isOlderThanCapture ? "not captured yet" : "not created yet";
}

function statusCell(resource) {
  if (!existsAt(resource, view.at)) return faint(absenceOf(resource));
  const status = headlineAt(resource, view.at);
  const isSilent = view.at === view.episode.at && ["Current", "Unknown"].includes(status.health);
  const trouble = isSilent && troubleOf(resource);
  if (trouble)
    return element(
      "span",
      {},
      element("span", { class: "key earlier cause" }, `! ${trouble.text}`),
    );
  const ready = valueAt(trackOf(resource, "count", "derived", "readyReplicas"), view.at);
  return element(
    "span",
    { title: `${status.health}: ${stateWords(status)}` },
    ready !== null && status.desired !== null && `${ready}/${status.desired} `,
    element("span", { class: `key ${status.health}` }, stateWords(status)),
  );
}

function resourceLine({ resource, depth }) {
  const isFolded = view.folded.has(resource);
  const hasChildren = resource.children.length > 0;
  const name = element(
    "span",
    { class: "title", style: indent(depth), title: resource.key },
    element("span", { class: "fold", "aria-hidden": true }, hasChildren && (isFolded ? "▸" : "▾")),
    troubleOf(resource)?.isCause && [
      element("span", { class: "key Failed" }, "cause"),
      element("span", {}, " "),
    ],
    faint(`${resource.kind} `),
    // Names differ at their ends, so it is the middle that gives way.
    element(
      "span",
      { class: "name" },
      element("span", {}, resource.name.slice(0, -6)),
      element("span", {}, resource.name.slice(-6)),
    ),
    !resource.parent && resource.namespace && faint(` in ${resource.namespace}`),
    isFolded && faint(` +${resource.children.length}`),
    resource.childrenLeftOut && faint(` (${resource.childrenLeftOut} left out)`),
  );
  const absence = existsAt(resource, view.at) ? "" : "absent";
  const attributes = {
    id: `row-${resource.index}`,
    class: `line ${absence} ${view.at >= resource.removed ? "deleted" : ""}`,
    role: "treeitem",
    "aria-level": depth + 1,
    "aria-selected": resource === view.selected,
    "aria-expanded": hasChildren ? !isFolded : undefined,
  };
  return element("div", attributes, name, statusCell(resource), trackCell(resourceTrack(resource)));
}

// What was reported runs as a strip under what is derived.
function laneLine({ resource, depth, track }) {
  const reported =
    track.view === "derived" && trackOf(resource, "condition", "reported", track.name);
  const claim = reported ? valueAt(reported, view.at) : null;
  return element(
    "div",
    { class: "line lane", "aria-hidden": true },
    element(
      "span",
      { style: indent(depth + 2) },
      track.name,
      track.view === "reported" && faint(" as reported"),
    ),
    element("span", {}, valueAt(track, view.at), claim && faint(`, reported ${claim}`)),
    trackCell(
      conditionSpans(resource, track),
      reported && conditionSpans(resource, reported, 0),
      findingCovers(resource, track.name),
    ),
  );
}

const tierLine = ({ resource, depth }) =>
  element(
    "div",
    { class: "line tier faint", role: "none" },
    element("span", { style: indent(depth) }, resource.tier),
    element("span"),
    trackCell(),
  );

export function drawLines() {
  const { scrollTop, clientHeight } = byId("timeline");
  const drawers = { resource: resourceLine, lane: laneLine, tier: tierLine };
  const nodes = layout.lines
    .filter(
      ({ top, height }) => top + height > scrollTop - 100 && top < scrollTop + clientHeight + 100,
    )
    .map((line) => {
      const node = drawers[line.sort](line);
      Object.assign(node.style, { top: `${line.top}px`, height: `${line.height}px` });
      return node;
    });
  fill(byId("lines"), layout.lines.length > 0 ? nodes : [faint("No resource matches.")]);
}

function reveal(resource) {
  const timeline = byId("timeline");
  const line = layout.lines.find((one) => one.sort === "resource" && one.resource === resource);
  if (!line) return;
  const isInSight =
    line.top >= timeline.scrollTop &&
    line.top + line.height <= timeline.scrollTop + timeline.clientHeight;
  if (!isInSight) timeline.scrollTop = line.top - timeline.clientHeight / 3;
  timeline.setAttribute("aria-activedescendant", `row-${resource.index}`);
}

export function drawTimeline(changes = {}) {
  layout.lines = listLines();
  const last = layout.lines.at(-1);
  byId("lines").style.height = `${last ? last.top + last.height : 0}px`;
  if (changes.selected) reveal(changes.selected);
  const most = Math.max(byId("axis").clientWidth / 90, 2);
  const ticks = hasTimes ? ticksBetween(view.from, view.to, most) : [];
  fill(byId("axis"), [beforeCapture(), gapCovers(), ticks.map(tickMark), cursorLine()]);
  drawLines();
}
