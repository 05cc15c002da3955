// Turns the keyboard and the pointer into changes of the view.
import { formatTime, hasTimes, millisecond, parseTime, roundDown } from "./clock.js";
import { byId } from "./dom.js";
import { end, whole } from "./model.js";
import { drawLines, drawTimeline, layout } from "./timeline.js";
import { clamp, placeOf, show, view, zoom } from "./view.js";

const timeAt = (share) => roundDown(view.from + share * (view.to - view.from), millisecond);

function goToChange(direction) {
  const times = (view.selected?.steps ?? []).map(([time]) => time);
  const at =
    direction > 0 ? times.find((time) => time > view.at) : times.findLast((time) => time < view.at);
  show({ at: at ?? (direction > 0 ? end : Math.min(view.at, 0)) });
}

function moveSelection(distance) {
  const rows = layout.lines.filter((line) => line.sort === "resource").map((line) => line.resource);
  if (rows.length > 0)
    show({ selected: rows[clamp(rows.indexOf(view.selected) + distance, 0, rows.length - 1)] });
}

function fold(resource, isFolded) {
  if (isFolded && resource.children.length > 0) view.folded.add(resource);
  else view.folded.delete(resource);
  show({});
}

function goLeft() {
  const { selected } = view;
  if (selected.children.length > 0 && !view.folded.has(selected)) fold(selected, true);
  else if (selected.parent) show({ selected: selected.parent });
}

const treeKeys = {
  ArrowDown: () => moveSelection(1),
  ArrowUp: () => moveSelection(-1),
  PageDown: () => moveSelection(10),
  PageUp: () => moveSelection(-10),
  End: () => moveSelection(Number.POSITIVE_INFINITY),
  Home: () => moveSelection(Number.NEGATIVE_INFINITY),
  ArrowLeft: goLeft,
  ArrowRight: () => fold(view.selected, false),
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

// What is under the pointer is drawn anew as it moves, so only its place is kept.
function onPointerDown(event) {
  if (event.button !== 0 || event.target.id === "slider") return;
  const box = event.target.closest(".track")?.getBoundingClientRect();
  const y = event.clientY - byId("lines").getBoundingClientRect().top;
  const line =
    event.target.closest("#lines") && layout.lines.find(({ top, height }) => y < top + height);
  if (line) byId("timeline").focus({ preventScroll: true });
  if (line || box) event.preventDefault();
  if (event.target.closest(".fold")) fold(line.resource, !view.folded.has(line.resource));
  else if (line?.sort === "resource" && line.resource !== view.selected)
    show({ selected: line.resource });
  if (!box) return;
  const follow = ({ clientX }) =>
    show({ at: timeAt(clamp((clientX - box.left) / box.width, 0, 1)) });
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
    show({ from: view.from + shift, to: view.to + shift });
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
  if (target.reportValidity()) show({ at });
}

export function drawControls() {
  const slider = byId("slider");
  slider.value = placeOf(view.at) * slider.max;
  slider.setAttribute("aria-valuetext", formatTime(view.at));
  byId("time").value = formatTime(view.at);
  byId("time").setCustomValidity("");
  byId("filter").value = view.filter;
  byId("only-unwell").checked = view.onlyUnwell;
}

export function connectControls() {
  const on = (id, type, listener) => byId(id).addEventListener(type, listener, { passive: false });
  const setTheme = (isDark) => document.documentElement.classList.toggle("dark", isDark);
  const system = matchMedia("(prefers-color-scheme: dark)");
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  on("theme", "click", () => setTheme());
  on("controls", "submit", (event) => event.preventDefault());
  on("filter", "input", ({ target }) => show({ filter: target.value }));
  on("only-unwell", "change", ({ target }) => show({ onlyUnwell: target.checked }));
  on("time", "change", onTimeTyped);
  on("slider", "input", ({ target }) => show({ at: timeAt(target.value / target.max) }));
  on("earlier", "click", () => goToChange(-1));
  on("later", "click", () => goToChange(1));
  on("zoom-in", "click", () => zoom(0.5));
  on("zoom-out", "click", () => zoom(2));
  on("zoom-all", "click", () => show(whole));
  on("timeline", "scroll", drawLines);
  on("timeline", "wheel", onWheel);
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", onPointerDown);
  new ResizeObserver(() => drawTimeline()).observe(byId("timeline"));
  for (const id of ["time", "slider"]) byId(id).disabled = !hasTimes;
}
