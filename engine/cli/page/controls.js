// Turns keyboard and pointer input into changes of the view state.

import { byId } from "./dom.js";
import { end, fullRange } from "./model.js";
import { formatTime, hasTimes, millisecond, parseTime, roundDown } from "./time.js";
import { drawLines, drawTimeline, layout } from "./timeline.js";
import { clamp, positionOf, updateView, view, zoom } from "./view.js";

const timeAt = (fraction) => roundDown(view.from + fraction * (view.to - view.from), millisecond);

function goToChange(direction) {
  const times = (view.selected?.steps ?? []).map(([time]) => time);
  const at =
    direction > 0 ? times.find((time) => time > view.at) : times.findLast((time) => time < view.at);
  updateView({ at: at ?? (direction > 0 ? end : Math.min(view.at, 0)) });
}

function moveSelection(distance) {
  const rows = layout.lines.filter((line) => line.type === "resource").map((line) => line.resource);
  if (rows.length > 0)
    updateView({
      selected: rows[clamp(rows.indexOf(view.selected) + distance, 0, rows.length - 1)],
    });
}

function setCollapsed(resource, isCollapsed) {
  if (isCollapsed && resource.children.length > 0) view.collapsed.add(resource);
  else view.collapsed.delete(resource);
  updateView({});
}

function goLeft() {
  const { selected } = view;
  if (selected.children.length > 0 && !view.collapsed.has(selected)) setCollapsed(selected, true);
  else if (selected.parent) updateView({ selected: selected.parent });
}

const treeKeys = {
  ArrowDown: () => moveSelection(1),
  ArrowUp: () => moveSelection(-1),
  PageDown: () => moveSelection(10),
  PageUp: () => moveSelection(-10),
  End: () => moveSelection(Number.POSITIVE_INFINITY),
  Home: () => moveSelection(Number.NEGATIVE_INFINITY),
  ArrowLeft: goLeft,
  ArrowRight: () => setCollapsed(view.selected, false),
};

const pageKeys = {
  "[": () => goToChange(-1),
  "]": () => goToChange(1),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  "/": () => byId("filter").focus(),
};

function onKey(event) {
  const isTyping = ["filter", "time"].includes(event.target.id);
  const isInTree = event.target.id === "timeline" && view.selected;
  const action = (isInTree && treeKeys[event.key]) || pageKeys[event.key];
  if (!action || isTyping || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  event.preventDefault();
  action();
}

// The track under the pointer is redrawn during a drag, so the handler keeps the track's bounding
// box and not its element.
function onPointerDown(event) {
  if (event.button !== 0 || event.target.id === "slider") return;
  const box = event.target.closest(".track")?.getBoundingClientRect();
  const y = event.clientY - byId("lines").getBoundingClientRect().top;
  const line =
    event.target.closest("#lines") && layout.lines.find(({ top, height }) => y < top + height);
  if (line) byId("timeline").focus({ preventScroll: true });
  if (line || box) event.preventDefault();
  if (event.target.closest(".fold"))
    setCollapsed(line.resource, !view.collapsed.has(line.resource));
  else if (line?.type === "resource" && line.resource !== view.selected)
    updateView({ selected: line.resource });
  if (!box) return;
  const follow = ({ clientX }) =>
    updateView({ at: timeAt(clamp((clientX - box.left) / box.width, 0, 1)) });
  const drag = new AbortController();
  follow(event);
  window.addEventListener("pointermove", follow, { signal: drag.signal });
  for (const ending of ["pointerup", "pointercancel"]) {
    window.addEventListener(ending, () => drag.abort(), { signal: drag.signal });
  }
}

function onWheel(event) {
  const box = byId("axis").getBoundingClientRect();
  const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
  if (event.ctrlKey) {
    zoom(2 ** (event.deltaY / 200), timeAt(clamp((event.clientX - box.left) / box.width, 0, 1)));
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    const shift = (sideways / box.width) * (view.to - view.from);
    updateView({ from: view.from + shift, to: view.to + shift });
  } else {
    return;
  }
  event.preventDefault();
}

function onTimeTyped({ target }) {
  const text = target.value.trim();
  const at = parseTime(text) ?? parseTime(`${formatTime(view.at).slice(0, 11)}${text}`);
  target.setCustomValidity(
    at === null ? "Write a time such as 10:00:05 or 2026-01-31T10:00:05Z" : "",
  );
  if (target.reportValidity()) updateView({ at });
}

export function drawControls() {
  const slider = byId("slider");
  slider.value = positionOf(view.at) * slider.max;
  slider.setAttribute("aria-valuetext", formatTime(view.at));
  byId("time").value = formatTime(view.at);
  byId("time").setCustomValidity("");
  byId("filter").value = view.filter;
  byId("only-unwell").checked = view.onlyUnhealthy;
}

export function connectControls() {
  const on = (id, type, listener) => byId(id).addEventListener(type, listener, { passive: false });
  const setTheme = (isDark) => document.documentElement.classList.toggle("dark", isDark);
  const system = matchMedia("(prefers-color-scheme: dark)");
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  on("theme", "click", () => setTheme());
  on("controls", "submit", (event) => event.preventDefault());
  on("filter", "input", ({ target }) => updateView({ filter: target.value }));
  on("only-unwell", "change", ({ target }) => updateView({ onlyUnhealthy: target.checked }));
  on("time", "change", onTimeTyped);
  on("slider", "input", ({ target }) => updateView({ at: timeAt(target.value / target.max) }));
  on("earlier", "click", () => goToChange(-1));
  on("later", "click", () => goToChange(1));
  on("zoom-in", "click", () => zoom(0.5));
  on("zoom-out", "click", () => zoom(2));
  on("zoom-all", "click", () => updateView(fullRange));
  on("timeline", "scroll", drawLines);
  on("timeline", "wheel", onWheel);
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", onPointerDown);
  new ResizeObserver(() => drawTimeline()).observe(byId("timeline"));
  for (const id of ["time", "slider"]) byId(id).disabled = !hasTimes;
}
