// What the approval cards do in the browser. Each module wires itself to the document.
import "./dialogs.js";
import "./keyboard.js";
import "./missed.js";
import "./selection.js";
