// Decides which lines the timeline has, and the vertical position of each line.
import { existsAt, findResource, resources, trackOf, tracksOf, valueAt } from "./model.js";
import { view } from "./view.js";

const lineHeights = { resource: 32, tier: 18, condition: 23 };

// A resource with many children starts collapsed, unless one of them is on the path to a cause.
export function collapseLongLists() {
  for (const resource of resources) {
    if (resource.children.length > 50) view.collapsed.add(resource);
  }
  for (const cause of view.episode.causes) {
    for (const step of cause.path)
      view.collapsed.delete(findResource(step, view.episode.at)?.parent);
  }
}

function passesFilter(resource, blamed) {
  const text = `${resource.kind}/${resource.namespace}/${resource.name} ${resource.kind}/${resource.name}`;
  const words = view.filter.toLowerCase().split(/\s+/);
  if (!words.every((word) => text.toLowerCase().includes(word))) return false;
  if (!view.onlyUnhealthy || blamed.has(resource) || resource.findings.length > 0) return true;
  const health = valueAt(trackOf(resource, "health"), view.at);
  return existsAt(resource, view.at) && health !== "Current" && health !== "Unknown";
}

// While a filter is active, every match is shown with its ancestors, even if they are collapsed.
function shownResources() {
  const shown = new Set();
  const named = view.episode.causes.flatMap((cause) => [...cause.path, ...cause.alike]);
  const blamed = new Set(named.map((identity) => findResource(identity, view.episode.at)));
  const isFiltered = view.filter.trim() !== "" || view.onlyUnhealthy;
  for (const resource of resources) {
    const { parent } = resource;
    if (!isFiltered) {
      if (!parent || (shown.has(parent) && !view.collapsed.has(parent))) shown.add(resource);
    } else if (passesFilter(resource, blamed)) {
      for (let node = resource; node && !shown.has(node); node = node.parent) shown.add(node);
    }
  }
  return shown;
}

export const conditionsOf = (resource, side) =>
  tracksOf(resource, "condition", side).sort(
    (a, b) => a.name.localeCompare(b.name) || a.view.localeCompare(b.view),
  );

// Returns the derived conditions, or the reported conditions if the kind derives none.
export function mainConditionsOf(resource) {
  const derived = conditionsOf(resource, "derived");
  return derived.length > 0 ? derived : conditionsOf(resource);
}

export function listLines() {
  const shown = shownResources();
  const lines = [];
  const depths = new Map();
  const lastTiers = new Map();
  const add = (type, line) => {
    const last = lines.at(-1);
    lines.push({
      ...line,
      type,
      height: lineHeights[type],
      top: last ? last.top + last.height : 0,
    });
  };
  for (const resource of resources.filter((candidate) => shown.has(candidate))) {
    const { parent, tier } = resource;
    const depth = parent ? depths.get(parent) + 1 : 0;
    depths.set(resource, depth);
    if (tier && tier !== lastTiers.get(parent)) add("tier", { resource, depth });
    lastTiers.set(parent, tier);
    add("resource", { resource, depth });
    if (resource !== view.selected) continue;
    for (const track of mainConditionsOf(resource)) add("condition", { resource, depth, track });
  }
  return lines;
}
