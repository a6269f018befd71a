// The source and its translation as linked phrases. The server counts in code points, not UTF-16 units.

import { byId, element } from "./dom.js";

const LOW_CONFIDENCE = 0.5;

// The text from `start` to `end`, with each item's span on this side wrapped in what `wrap` makes.
function wrapped(characters, [start, end], items, side, wrap) {
  const nodes = [];
  let position = start;
  for (const item of items.toSorted((one, other) => one[side][0] - other[side][0])) {
    const [from, to] = [Math.max(item[side][0], position), Math.min(item[side][1], end)];
    if (from >= to) continue;
    nodes.push(characters.slice(position, from).join(""), wrap(item, [from, to]));
    position = to;
  }
  return [...nodes, characters.slice(position, end).join("")];
}

export const spanOf = (text, [start, end]) => [...text].slice(start, end).join("");

export function replaced(text, [start, end], replacement) {
  const characters = [...text];
  return characters.slice(0, start).join("") + replacement + characters.slice(end).join("");
}

export class Phrases {
  #source = byId("source");
  #mirror = byId("mirror");
  #target = byId("target");
  #links = []; // for each phrase: {line, phrase, source, target}, the last two being its elements
  #linkOf = new WeakMap();
  #selected = null;
  #lit = null;
  #onSelect;

  constructor(onSelect) {
    this.#onSelect = onSelect;
    const linkAt = (event) =>
      document.elementsFromPoint(event.clientX, event.clientY).map((node) => this.#linkOf.get(node)).find(Boolean);
    for (const side of [this.#source, this.#target]) {
      side.addEventListener("pointermove", (event) => this.#light(linkAt(event) ?? this.#selected));
      side.addEventListener("pointerleave", () => this.#light(this.#selected));
    }
    this.#source.addEventListener("click", () => this.#selectAtCaret());
    this.#source.addEventListener("keyup", ({ key }) => /^(Arrow|Home|End)/.test(key) && this.#selectAtCaret());
    this.#target.addEventListener("focusin", ({ target }) => this.#select(this.#linkOf.get(target)));
    this.#target.addEventListener("keydown", (event) => this.#move(event));
  }

  // The source alone, while its translation is on its way.
  showSource(lines) {
    this.#select(null);
    this.#links = [];
    this.#linkOf = new WeakMap();
    this.#mirror.replaceChildren(...lines.map((line) => element("div", {}, line)));
  }

  show(lines, translations) {
    this.showSource(lines);
    const rows = translations.map((translation, line) => {
      const links = translation.phrases.map((phrase) => ({ ...phrase, line, nodes: {} }));
      this.#mirror.children[line].replaceChildren(...this.#sourceNodes([...lines[line]], links));
      return element("div", {}, ...this.#targetNodes([...translation.text], links, translation.words));
    });
    this.#target.replaceChildren(...rows);
    if (this.#links.length) this.#links[0].nodes.target.tabIndex = 0;
  }

  focusSelected() {
    this.#selected?.nodes.target?.focus();
  }

  #sourceNodes(characters, links) {
    return wrapped(characters, [0, characters.length], links, "source", (link, span) =>
      this.#node(link, "source", {}, [characters.slice(...span).join("")]),
    );
  }

  #targetNodes(characters, links, words) {
    const doubtful = words.filter((word) => word.confidence < LOW_CONFIDENCE);
    const mark = (_, span) => element("span", { className: "doubtful" }, characters.slice(...span).join(""));
    return wrapped(characters, [0, characters.length], links, "target", (link, span) => {
      const inside = doubtful.filter(({ target }) => target[0] < span[1] && target[1] > span[0]);
      const node = this.#node(link, "target", { role: "button", tabIndex: -1 }, wrapped(characters, span, inside, "target", mark));
      if (inside.length) node.ariaDescription = "low confidence";
      this.#links.push(link);
      return node;
    });
  }

  #node(link, side, properties, children) {
    link.nodes[side] = element("span", { className: "phrase", ...properties }, ...children);
    this.#linkOf.set(link.nodes[side], link);
    return link.nodes[side];
  }

  #light(link) {
    for (const node of Object.values(this.#lit?.nodes ?? {})) node.classList.remove("linked");
    for (const node of Object.values(link?.nodes ?? {})) node.classList.add("linked");
    this.#lit = link;
  }

  #select(link) {
    this.#selected = link;
    this.#light(link);
    if (link) {
      for (const other of this.#links) other.nodes.target.tabIndex = other === link ? 0 : -1;
    }
    this.#onSelect(link);
  }

  #selectAtCaret() {
    const before = this.#source.value.slice(0, this.#source.selectionStart).split("\n");
    const column = [...before.at(-1)].length;
    const holdsCaret = ({ line, source }) => line === before.length - 1 && source[0] <= column && column <= source[1];
    this.#select(this.#links.find(holdsCaret));
  }

  #move(event) {
    const forward = getComputedStyle(this.#target).direction === "rtl" ? -1 : 1;
    const here = this.#links.indexOf(this.#selected);
    const places = {
      ArrowRight: here + forward,
      ArrowLeft: here - forward,
      ArrowDown: here + 1,
      ArrowUp: here - 1,
      Home: 0,
      End: this.#links.length - 1,
    };
    if (event.key in places) this.#links[places[event.key]]?.nodes.target.focus();
    else if (event.key === "Enter" || event.key === " ") byId("phrase-card").querySelector("button")?.focus();
    else return;
    event.preventDefault();
  }
}
