// The grid. The server keeps the drawing; a tab keeps only its own layer and brush.

import { $, button, fill, make, write } from "./elements.js";

// In bytes. The server takes no larger message, and base64 adds a third.
const LARGEST_FILE = 700_000;

let send, editor, connected, refusal;
let level = Number(sessionStorage.level ?? 0);
let brush = "";
let cursor = 24;

export function startEditor(sender, onBuild) {
  send = (command) => ((refusal = ""), sender(command));
  $("build").onclick = () => send({ do: "build" }) && onBuild();
  $("clear").onclick = () => send({ do: "clear" });
  $("load").onclick = () => $("file").click();
  $("file").onchange = load;
  $("save").onclick = () =>
    make("a", { download: "goal.json", href: `data:application/json,${encodeURIComponent(editor.goal)}%0A` }).click();
  $("grid").onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -editor.side, ArrowDown: editor.side }[event.key];
    if (!step) return;
    event.preventDefault();
    $("grid").children[cursor + step]?.focus();
  };
}

function load({ target }) {
  const [file] = target.files;
  const reader = new FileReader();
  reader.onload = () => send({ do: "load", text: file.name, content: reader.result.split(",")[1] ?? "" });
  if (file.size > LARGEST_FILE) refusal = `${file.name} is too large to be a Goal.`;
  else reader.readAsDataURL(file);
  target.value = "";
}

export function showEditor(newest = editor, isConnected = connected) {
  [editor, connected] = [newest, isConnected];
  const { side, levels, cells, paints } = editor;
  const labels = new Map(cells.map(([k, line, column, label]) => [(k * side + line) * side + column, label]));
  const paintOf = (label) => paints.find((paint) => paint.label === label);
  const choose = (change) => () => (change(), (sessionStorage.level = level), showEditor());

  fill($("paints"), [paints, brush], () => [
    ...paints.map((paint) => {
      const one = button(painted(make("span", { className: "swatch", ariaHidden: true }), paint),
        choose(() => (brush = paint.label)), { ariaPressed: brush === paint.label });
      const spare = paint.spare < 0 ? `${-paint.spare} short` : `${paint.spare} left`;
      one.append(paint.label || "any", make("small", { className: paint.spare < 0 ? "short" : "" }, spare));
      return one;
    }),
    button("Erase", choose(() => (brush = null)), { ariaPressed: brush === null }),
  ]);
  fill($("levels"), [level, cells], () =>
    Array.from({ length: levels }, (_, k) => {
      const used = cells.some((cell) => cell[0] === k) ? " •" : "";
      return button(`Layer ${k + 1}${used}`, choose(() => (level = k)), { ariaPressed: k === level });
    }),
  );
  fill($("grid"), [level, cells, paints], () =>
    Array.from({ length: side * side }, (_, k) => {
      const [line, column] = [Math.floor(k / side), k % side];
      const [label, beneath] = [level, level - 1].map((one) => labels.get(one * side * side + k));
      const holds = label === undefined ? "empty" : label || "any";
      const cell = button("", () => send({ do: "paint", cell: [level, line, column], label: brush }), {
        ariaLabel: `Row ${line + 1} from the back, column ${column + 1}: ${holds}`,
        className: label === undefined && beneath !== undefined ? "supported" : "",
        tabIndex: k === cursor ? 0 : -1,
        onfocus: () => [...$("grid").children].forEach((one, n) => (one.tabIndex = n === (cursor = k) ? 0 : -1)),
      });
      return label === undefined ? cell : painted(cell, paintOf(label));
    }),
  );
  write($("note"), refusal || editor.note);
  $("save").disabled = !editor.goal;
  $("build").disabled = $("clear").disabled = !(editor.goal && connected);
}

function painted(element, { letter, rgb: [red, green, blue] }) {
  element.textContent = letter;
  element.style.background = `rgb(${red} ${green} ${blue})`;
  element.style.color = 0.3 * red + 0.6 * green + 0.1 * blue > 110 ? "black" : "white";
  return element;
}
