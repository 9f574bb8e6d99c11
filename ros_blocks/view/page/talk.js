// The conversation: its turns, the replies that apply, and the box for orders.

import { $, button, fill, make, write } from "./elements.js";

const TITLES = {
  waiting: "Thinking…",
  preview: "Preview: nothing has moved yet",
  accepted: "Accepted",
  question: "Question",
  answer: "Answer",
  refusal: "Refused",
  stopped: "Cancelled",
  done: "Done",
  failed: "Failed",
};
const SEQUELS = { continue: "Continue", "put it down": "Put down", undo: "Undo" };

let send, question;
let orders = [];
let back = 0;

const say = (text) => send({ do: "say", text, question: question?.id });

export function startTalk(sender) {
  send = sender;
  const words = $("words");
  words.value = sessionStorage.words ?? "";
  words.oninput = () => (sessionStorage.words = words.value);
  words.onkeydown = (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    back = Math.min(Math.max(back + step, 0), orders.length);
    words.value = back ? orders.at(-back) : (sessionStorage.words ?? "");
  };
  $("order").onsubmit = (event) => {
    event.preventDefault();
    if (words.value.trim() && say(words.value.trim())) [words.value, sessionStorage.words, back] = ["", "", 0];
  };
}

export function showTalk(state, connected) {
  question = state.question;
  orders = state.turns.map((turn) => turn.said).filter((said) => said && !["yes", "no", "stop"].includes(said));
  const log = $("turns");
  const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const { feedback, may = [] } = connected ? state.activity : {};
  const replies = connected ? repliesTo(state, may) : [];
  fill($("replies"), [question?.id, replies], () =>
    replies.map(([label, text, className = ""]) => button(label, () => say(text), { className })),
  );
  const examples = connected && !state.stale && !(question || feedback || may.length > 1) ? state.examples : [];
  fill($("examples"), examples, () => examples.map((text) => button(text, () => say(text))));
  $("send").disabled = !connected;
  $("progress").hidden = !feedback;
  if (feedback) {
    write($("step"), `Move ${feedback.step} of ${feedback.steps}, ${feedback.message}`);
    $("bar").value = feedback.progress;
  }
  if (addTurns(log, state.turns) || follows) log.scrollTop = log.scrollHeight;
}

function repliesTo(state, may) {
  if (question?.awaits === "run") {
    return state.recorded ? [["Close the preview", "no"]] : [["Run", "yes", "main"], ["Cancel", "no"]];
  }
  if (question?.awaits === "yes") return [["Yes", "yes", "main"], ["No", "no"]];
  if (question) return [...question.choices.map(({ words }) => [words, words]), ["Cancel", "no"]];
  return may.filter((order) => SEQUELS[order]).map((order) => [SEQUELS[order], order]);
}

// Only what is new is added, so a screen reader reads just that, and a selection lasts.
function addTurns(log, turns) {
  const wanted = new Map(turns.map((turn) => [`${turn.id}-${turn.kind}`, turn]));
  for (const old of [...log.children]) if (!wanted.delete(old.id)) old.remove();
  for (const [id, turn] of wanted) log.append(make("article", { id }, ...bubbles(turn)));
  return wanted.size;
}

function* bubbles({ said, is_a_goal, kind, text, moves }) {
  if (said || is_a_goal) yield make("p", { className: "said" }, said || "Build this Goal.");
  const reply = make("div", { className: `reply ${kind}` }, make("b", {}, TITLES[kind]));
  if (text) reply.append(make("p", {}, text));
  if (moves.length) reply.append(make("ol", {}, ...moves.map((move) => make("li", {}, move))));
  yield reply;
}
