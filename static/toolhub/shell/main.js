// What every page does. Each module wires itself to the document.
import "./clicks.js";
import "./controls.js";
import "./downloads.js";
import "./filters.js";
import "./keys.js";
import "./live.js";
import "./once.js";
import "./requests.js";
