// The report's data, which the command embeds in the page as JSON. page_data.cpp writes it.
import { byId } from "./dom.js";

export const data = JSON.parse(byId("data").textContent);
