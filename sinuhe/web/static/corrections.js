// The list of corrections that are stored with the model.

import { ask } from "./api.js";
import { announce, byId, element, inLanguage, showError } from "./dom.js";

const MOST_SHOWN = 50;

export class Corrections {
  #languages;
  #onChange;
  #pairs = [];

  constructor(languages, onChange) {
    this.#languages = languages;
    this.#onChange = onChange;
    byId("filter").addEventListener("input", () => this.#show());
  }

  load() {
    return this.#request("list", {});
  }

  // Returns the phrases that were new in it.
  async add(source, target) {
    return (await this.#request("add", { source, target })).learned;
  }

  async #request(action, content) {
    const answer = await ask(`page/corrections/${action}`, content);
    this.#pairs = answer.corrections;
    this.#show();
    return answer;
  }

  async #remove(source) {
    await this.#request("remove", { source });
    byId("corrections-title").focus();
    announce("Correction removed.");
    this.#onChange();
  }

  #show() {
    const filter = byId("filter");
    filter.hidden = this.#pairs.length <= 10 && !filter.value;
    const wanted = filter.value.toLowerCase();
    const found = this.#pairs.filter(({ source, target }) => `${source}\n${target}`.toLowerCase().includes(wanted));
    byId("corrections").replaceChildren(...found.slice(-MOST_SHOWN).reverse().map((pair) => this.#row(pair)));
    byId("corrections-note").textContent = this.#note(found.length);
  }

  #note(found) {
    if (!this.#pairs.length) return "None yet. A corrected sentence comes back as you wrote it, and its phrases are used in other sentences.";
    if (found > MOST_SHOWN) return `The latest ${MOST_SHOWN} of ${found.toLocaleString("en")}.`;
    return found ? "" : "No correction has this text.";
  }

  #row({ source, target }) {
    const remove = element("button", { type: "button", className: "remove", ariaLabel: `Remove the correction of ${source}` }, "Remove");
    remove.addEventListener("click", () => this.#remove(source).catch(showError));
    const sides = [
      element("span", inLanguage(this.#languages.source), source),
      element("span", inLanguage(this.#languages.target), target),
    ];
    return element("li", {}, element("div", { className: "sides" }, ...sides), remove);
  }
}
