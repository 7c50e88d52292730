// What every page does. Each module wires itself to the document.
import "./controls.js";
import "./filters.js";
import "./keys.js";
import "./live.js";
import "./requests.js";
