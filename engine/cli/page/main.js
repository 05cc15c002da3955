// Starts the page: connects the controls and draws the first view.
import { drawAnswer } from "./answer.js";
import { connectControls, drawControls } from "./controls.js";
import { collapseLongLists } from "./layout.js";
import { drawPanel } from "./panel.js";
import { drawTimeline } from "./timeline.js";
import { startView, updateView, view } from "./view.js";

connectControls();
startView(drawAnswer, drawControls, drawTimeline, drawPanel);
collapseLongLists();
updateView({ selected: view.selected });
