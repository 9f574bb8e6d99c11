// The connection, the stop and the picture. The server holds all that two tabs must agree on.

import { showEditor, startEditor } from "./editor.js";
import { $, fill, make, write } from "./elements.js";
import { showTalk, startTalk } from "./talk.js";

// In milliseconds. The server sends its state at least once a second.
const SILENCE = 2500;
// As in stage.py, and then how steeply each view looks down.
const FIELD_OF_VIEW = (40 * Math.PI) / 180;
const ELEVATIONS = { front: 0.72, above: 1.55 };
const LOST = [
  "No connection to ros_blocks",
  "Nothing on this page reaches the arm now, and neither does Stop. It will connect again by itself.",
];

let socket, state, framed;
let heardAt = -Infinity;

const isConnected = () => socket.readyState === WebSocket.OPEN && performance.now() - heardAt < SILENCE;

function send(command) {
  // An order must not wait in a dead link and arrive long after. A stop may.
  const goes = command.text === "stop" ? socket.readyState === WebSocket.OPEN : isConnected();
  if (goes) socket.send(JSON.stringify(command));
  return goes;
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/talk`);
  socket.onmessage = (message) => {
    [state, heardAt] = [JSON.parse(message.data), performance.now()];
    show();
  };
  socket.onclose = () => {
    framed = undefined;
    show();
    setTimeout(connect, 1000);
  };
}

function show() {
  const connected = isConnected();
  if (!state && socket.readyState !== WebSocket.CLOSED) return;
  const problems = connected ? state.problems : [LOST];
  const stale = connected ? state.stale : "Not live";
  write($("stale"), stale);
  write($("health"), problems[0]?.[0] ?? (stale ? "Not live" : state.recorded ? "Playing" : "Live"));
  $("health").classList.toggle("live", !problems.length && !stale);
  $("table").classList.toggle("stale", Boolean(stale));
  fill($("problems"), problems, () => problems.map(([title, text]) => make("li", {}, make("b", {}, title), text)));
  if (!state) return;
  write($("source"), state.source);
  write($("count"), `${state.blocks.length} block${state.blocks.length === 1 ? "" : "s"}`);
  fill($("blocks"), state.blocks, () =>
    state.blocks.map((block) => make("li", { className: block.lit ? "lit" : "" }, block.caption)),
  );
  Object.assign($("previews"), { checked: state.previews, disabled: state.recorded || !connected });
  if (connected && state.extent && !(Math.abs(Math.max(...state.extent) / framed - 1) < 0.3)) look("front");
  showTalk(state, connected);
  showEditor(state.editor, connected);
}

function look(view) {
  if (!state?.extent) return;
  const [depth, width] = state.extent;
  const shape = $("table").clientWidth / $("table").clientHeight;
  const distance = Math.max(depth * 1.1 + 0.2, (width + 0.3) / shape) / 2 / Math.tan(FIELD_OF_VIEW / 2);
  const [angle, height] = [ELEVATIONS[view], view === "front" ? 0.08 : 0];
  const eye = [-distance * Math.cos(angle), 0, height + distance * Math.sin(angle)];
  framed = Math.max(depth, width);
  $("scene").contentWindow.location.replace(
    `scene?initialCameraPosition=${eye}&initialCameraLookAt=0,0,${height}&fixedDpr=${Math.min(devicePixelRatio, 2)}`,
  );
}

function open(pane) {
  for (const name of ["talk", "editor"]) {
    $(name).hidden = name !== pane;
    $(`to-${name}`).ariaPressed = name === pane;
  }
  sessionStorage.pane = pane;
}

const stop = () => send({ do: "say", text: "stop" });
const stopOnKey = (event) => event.key === "Escape" && !event.repeat && stop();

$("stop").onclick = stop;
addEventListener("keydown", stopOnKey, true);
$("scene").onload = () => $("scene").contentWindow.addEventListener("keydown", stopOnKey, true);
$("previews").onchange = (event) => send({ do: "previews", on: event.target.checked });
for (const one of document.querySelectorAll("[data-view]")) one.onclick = () => look(one.dataset.view);
for (const pane of ["talk", "editor"]) $(`to-${pane}`).onclick = () => open(pane);

// The token is in a cookie by now, and a visitor need not read it off the screen.
history.replaceState(null, "", "/");
open(sessionStorage.pane ?? "talk");
startTalk(send);
startEditor(send, () => (open("talk"), $("words").focus()));
connect();
setInterval(show, 500);
