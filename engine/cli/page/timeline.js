// Draws the timeline. Only the lines that are scrolled into view are drawn, so a report with
// thousands of resources stays fast.

import { byId, element, fill, muted } from "./dom.js";
import { listLines } from "./layout.js";
import { existsAt, statusAt, trackOf, valueAt } from "./model.js";
import { hasTimes, ticksBetween } from "./time.js";
import {
  beforeCapture,
  conditionSpans,
  cursorLine,
  findingOverlays,
  gapOverlays,
  problemOf,
  resourceTrack,
  stateLabel,
  tickMark,
} from "./tracks.js";
import { view } from "./view.js";

export const layout = { lines: [] };

const indent = (depth) => ({ paddingLeft: `${6 + depth * 14}px` });
const trackCell = (...children) =>
  element("div", { class: "track", "aria-hidden": true }, beforeCapture(), children, cursorLine());

export function absenceReason(resource) {
  if (view.at >= resource.removed) return "deleted";
  if (resource.isShortened) return "left out of the page";
  return resource.isOlderThanCapture ? "not captured yet" : "not created yet";
}

function statusCell(resource) {
  if (!existsAt(resource, view.at)) return muted(absenceReason(resource));
  const status = statusAt(resource, view.at);
  const healthHidesProblem =
    view.at === view.episode.at && ["Current", "Unknown"].includes(status.health);
  const problem = healthHidesProblem && problemOf(resource);
  if (problem)
    return element(
      "span",
      {},
      element("span", { class: "key earlier cause" }, `! ${problem.text}`),
    );
  const ready = valueAt(trackOf(resource, "count", "derived", "readyReplicas"), view.at);
  return element(
    "span",
    { title: `${status.health}: ${stateLabel(status)}` },
    ready !== null && status.desired !== null && `${ready}/${status.desired} `,
    element("span", { class: `key ${status.health}` }, stateLabel(status)),
  );
}

function resourceLine({ resource, depth }) {
  const isCollapsed = view.collapsed.has(resource);
  const hasChildren = resource.children.length > 0;
  const name = element(
    "span",
    { class: "title", style: indent(depth), title: resource.key },
    element(
      "span",
      { class: "fold", "aria-hidden": true },
      hasChildren && (isCollapsed ? "▸" : "▾"),
    ),
    problemOf(resource)?.isCause && [
      element("span", { class: "key Failed" }, "cause"),
      element("span", {}, " "),
    ],
    muted(`${resource.kind} `),
    // Generated names differ in their last characters, so a long name is shortened in the middle.
    element(
      "span",
      { class: "name" },
      element("span", {}, resource.name.slice(0, -6)),
      element("span", {}, resource.name.slice(-6)),
    ),
    !resource.parent && resource.namespace && muted(` in ${resource.namespace}`),
    isCollapsed && muted(` +${resource.children.length}`),
    resource.childrenLeftOut && muted(` (${resource.childrenLeftOut} left out)`),
  );
  const absence = existsAt(resource, view.at) ? "" : "absent";
  const attributes = {
    id: `row-${resource.index}`,
    class: `line ${absence} ${view.at >= resource.removed ? "deleted" : ""}`,
    role: "treeitem",
    "aria-level": depth + 1,
    "aria-selected": resource === view.selected,
    "aria-expanded": hasChildren ? !isCollapsed : undefined,
  };
  return element("div", attributes, name, statusCell(resource), trackCell(resourceTrack(resource)));
}

// The reported condition is drawn as a thin strip under the derived condition.
function conditionLine({ resource, depth, track }) {
  const reported =
    track.view === "derived" && trackOf(resource, "condition", "reported", track.name);
  const reportedStatus = reported ? valueAt(reported, view.at) : null;
  return element(
    "div",
    { class: "line condition-line", "aria-hidden": true },
    element(
      "span",
      { style: indent(depth + 2) },
      track.name,
      track.view === "reported" && muted(" as reported"),
    ),
    element(
      "span",
      {},
      valueAt(track, view.at),
      reportedStatus && muted(`, reported ${reportedStatus}`),
    ),
    trackCell(
      conditionSpans(resource, track),
      reported && conditionSpans(resource, reported, 0),
      findingOverlays(resource, track.name),
    ),
  );
}

const tierLine = ({ resource, depth }) =>
  element(
    "div",
    { class: "line tier muted", role: "none" },
    element("span", { style: indent(depth) }, resource.tier),
    element("span"),
    trackCell(),
  );

export function drawLines() {
  const { scrollTop, clientHeight } = byId("timeline");
  const renderers = { resource: resourceLine, condition: conditionLine, tier: tierLine };
  const nodes = layout.lines
    .filter(
      ({ top, height }) => top + height > scrollTop - 100 && top < scrollTop + clientHeight + 100,
    )
    .map((line) => {
      const node = renderers[line.type](line);
      Object.assign(node.style, { top: `${line.top}px`, height: `${line.height}px` });
      return node;
    });
  fill(byId("lines"), layout.lines.length > 0 ? nodes : [muted("No resource matches.")]);
}

function scrollToResource(resource) {
  const timeline = byId("timeline");
  const line = layout.lines.find(
    (candidate) => candidate.type === "resource" && candidate.resource === resource,
  );
  if (!line) return;
  const isVisible =
    line.top >= timeline.scrollTop &&
    line.top + line.height <= timeline.scrollTop + timeline.clientHeight;
  if (!isVisible) timeline.scrollTop = line.top - timeline.clientHeight / 3;
  timeline.setAttribute("aria-activedescendant", `row-${resource.index}`);
}

export function drawTimeline(changes = {}) {
  layout.lines = listLines();
  const last = layout.lines.at(-1);
  byId("lines").style.height = `${last ? last.top + last.height : 0}px`;
  if (changes.selected) scrollToResource(changes.selected);
  const limit = Math.max(byId("axis").clientWidth / 90, 2);
  const ticks = hasTimes ? ticksBetween(view.from, view.to, limit) : [];
  fill(byId("axis"), [beforeCapture(), gapOverlays(), ticks.map(tickMark), cursorLine()]);
  drawLines();
}
