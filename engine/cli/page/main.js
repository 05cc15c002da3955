import { drawAnswer } from "./answer.js";
import { connectControls, drawControls } from "./controls.js";
import { foldCrowds } from "./lines.js";
import { drawPanel } from "./panel.js";
import { drawTimeline } from "./timeline.js";
import { show, startView, view } from "./view.js";

connectControls();
startView(drawAnswer, drawControls, drawTimeline, drawPanel);
foldCrowds();
show({ selected: view.selected });
