// The view state: the selected resource, the cursor, the zoom and the filter. The state is saved in
// the URL's fragment, so that a link opens the same view.

import { end, episodes, findings, findResource, fullRange, resources } from "./model.js";
import { formatTime, parseTime } from "./time.js";

export const view = { collapsed: new Set() };
const listeners = [];

const nameCounts = new Map();
const byKey = new Map();
for (const resource of [...resources].sort((a, b) => a.firstSeen - b.firstSeen)) {
  const name = [resource.kind, resource.namespace, resource.name].filter(Boolean).join("/");
  nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
  resource.key = nameCounts.get(name) === 1 ? name : `${name}~${nameCounts.get(name)}`;
  byKey.set(resource.key, resource);
}

// Returns a window that contains the times, with a margin of the same length on each side. If the
// times span more than a fifth of the report, zooming in gains little and the full range is used.
function windowAround(times) {
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const length = to - from;
  if (end === 0 || length <= 0 || 5 * length > end) return fullRange;
  return { from: Math.max(from - length, fullRange.from), to: Math.min(to + length, fullRange.to) };
}

// Chooses the resource, cursor and window with which an episode opens. The resource is the one at
// the top of the first cause's path, where the symptom shows. If there is no cause, it is the
// resource of the first contradiction.
export function initialViewOf(episode) {
  const [cause] = episode.causes;
  const finding = findings.find((candidate) => candidate.verdict === "contradiction");
  if (!cause && finding) {
    const at = Math.floor(finding.open ? finding.until : (finding.since + finding.until) / 2);
    return {
      at,
      selected: findResource(finding, at),
      ...windowAround([finding.since - (at - finding.since), finding.until]),
    };
  }
  const path = (cause?.path ?? []).map((step) => findResource(step, episode.at));
  const began = [cause?.since, cause?.edit?.time].map((text) => parseTime(text) ?? episode.at);
  return {
    at: episode.at,
    selected: path.find(Boolean) ?? resources[0],
    ...windowAround([...began, episode.at]),
  };
}

function readViewFromUrl(url) {
  const parameters = new URLSearchParams(new URL(url).hash.slice(1));
  const episode = episodes[Number(parameters.get("episode"))] ?? episodes[0];
  const focus = initialViewOf(episode);
  const [from, to] = [parseTime(parameters.get("from")), parseTime(parameters.get("to"))];
  const isFirstVisit = !parameters.has("at") && !parameters.has("resource");
  const { from: start, to: stop } = isFirstVisit ? focus : fullRange;
  return {
    episode,
    selected: byKey.get(parameters.get("resource")) ?? focus.selected,
    at: parseTime(parameters.get("at")) ?? focus.at,
    ...(from !== null && to !== null && from < to ? { from, to } : { from: start, to: stop }),
    filter: parameters.get("filter") ?? "",
    // A large dump opens with its healthy resources hidden, because they have no history to show.
    onlyUnhealthy:
      parameters.has("unwell") ||
      (isFirstVisit && end === 0 && resources.length > 20 && episode.causes.length > 0),
  };
}

function writeViewToUrl() {
  const isZoomed = view.to - view.from < (fullRange.to - fullRange.from) * 0.999;
  const entries = Object.entries({
    resource: view.selected?.key,
    at: formatTime(view.at),
    from: isZoomed && formatTime(view.from),
    to: isZoomed && formatTime(view.to),
    episode: episodes.indexOf(view.episode),
    filter: view.filter,
    unwell: view.onlyUnhealthy,
  });
  const query = new URLSearchParams(entries.filter(([, value]) => value)).toString();
  history.replaceState(null, "", `#${query.replaceAll("%2F", "/").replaceAll("%3A", ":")}`);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

let pendingWrite;

export function updateView(changes) {
  Object.assign(view, changes);
  view.at = clamp(view.at, Math.min(fullRange.from, 0), end);
  const width = clamp(view.to - view.from, 1e6, fullRange.to - fullRange.from);
  const isOutside = "at" in changes && (view.at < view.from || view.at > view.to);
  view.from = clamp(
    isOutside ? view.at - width / 2 : view.from,
    fullRange.from,
    fullRange.to - width,
  );
  view.to = view.from + width;
  for (let above = changes.selected?.parent; above; above = above.parent)
    view.collapsed.delete(above);
  for (const listener of listeners) listener(changes);
  // The write is delayed because browsers limit how often the URL may change.
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(writeViewToUrl, 100);
}

export function zoom(factor, around = view.at) {
  updateView({
    from: around - (around - view.from) * factor,
    to: around + (view.to - around) * factor,
  });
}

// Returns the position of a time in the visible window: 0 at the left edge and 1 at the right.
export const positionOf = (time) => (time - view.from) / (view.to - view.from);

// Registers the listeners and reads the first view from the URL. After each update, every listener
// is called with the fields that changed.
export function startView(...newListeners) {
  listeners.push(...newListeners);
  window.addEventListener("hashchange", ({ newURL }) => updateView(readViewFromUrl(newURL)));
  updateView(readViewFromUrl(location.href));
}
