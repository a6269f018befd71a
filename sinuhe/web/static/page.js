// Translating as the user types, and taking a correction.

import { ask, savedKey, saveKey } from "./api.js";
import { Corrections } from "./corrections.js";
import { announce, byId, element, inLanguage, percent, showError } from "./dom.js";
import { Phrases, replaced, spanOf } from "./phrases.js";

const TYPING_PAUSE_MS = 150;
const ORIGINS = { memory: "From your translation memory", taught: "From your corrections" };

const settings = await ask("frontend/settings").catch((error) => {
  showError(error);
  throw error;
});
const languages = settings.language;
const phrases = new Phrases(showPhrase);
const corrections = new Corrections(languages, retranslate);

let shown = { lines: [], translations: [] };
let known = new Map(); // the translation of each line on the page, so that only changed lines are sent
let pending = new AbortController();
let timer;

const sourceLines = () => byId("source").value.split("\n");
const targetLines = () => shown.translations.map(({ text }) => text);

function onTyping() {
  pending.abort();
  clearTimeout(timer);
  timer = setTimeout(translate, TYPING_PAUSE_MS);
  phrases.showSource(sourceLines());
  byId("target").ariaBusy = true;
  byId("clear").hidden = !byId("source").value;
  setCorrecting(false);
  announce("");
}

async function translate() {
  pending.abort();
  const { signal } = (pending = new AbortController());
  const lines = sourceLines();
  const fresh = [...new Set(lines)].filter((line) => !known.has(line));
  try {
    const answer = fresh.length ? await ask("page/translate", { q: fresh }, signal) : {};
    if (signal.aborted) return;
    fresh.forEach((line, number) => known.set(line, answer.translations[number]));
    known = new Map(lines.map((line) => [line, known.get(line)]));
    show(lines, lines.map((line) => known.get(line)));
    showError(null);
  } catch (error) {
    if (signal.aborted) return;
    show(lines, []);
    showError(error);
  }
}

function retranslate() {
  known.clear();
  return translate();
}

function show(lines, translations) {
  shown = { lines, translations };
  phrases.show(lines, translations);
  const written = translations.filter(({ text }) => text.trim());
  byId("target").ariaBusy = false;
  byId("spoken").textContent = written.length === 1 ? written[0].text : "";
  byId("verdict").textContent = verdict(written);
  byId("copy").hidden = !written.length;
  byId("correct").hidden = !written.length || !settings.corrections;
}

function verdict(translations) {
  if (!translations.length) return "";
  const origins = new Set(translations.map(({ origin }) => origin));
  if (origins.size === 1 && translations[0].origin in ORIGINS) return ORIGINS[translations[0].origin];
  const sum = translations.reduce((total, { confidence }) => total + confidence, 0);
  return `Confidence ${percent(sum / translations.length)}`;
}

// The cards under the text: the selected phrase, and other translations of its line or of the only line.
function showPhrase(link) {
  const written = shown.translations.flatMap(({ text }, line) => (text.trim() ? [line] : []));
  const line = link?.line ?? (written.length === 1 ? written[0] : -1);
  const others = shown.translations[line]?.alternatives ?? [];
  byId("others-card").hidden = !others.length;
  byId("others").replaceChildren(...others.map((text) => choice(stressed(text, targetLines()[line]), line, text)));
  byId("phrase-card").hidden = !link;
  byId("details").classList.toggle("pinned", Boolean(link) && byId("target").contains(document.activeElement));
  if (!link) return;
  const { text } = shown.translations[line];
  byId("phrase-source").textContent = spanOf(shown.lines[line], link.source);
  byId("phrase-target").textContent = spanOf(text, link.target);
  const rest = link.alternatives.length ? "Alternatives:" : "The model knows no alternative.";
  byId("phrase-confidence").textContent = `Confidence ${percent(link.confidence)}. ${rest}`;
  byId("phrase-alternatives").replaceChildren(
    ...link.alternatives.map((other) => choice([other], line, replaced(text, link.target, other))),
  );
}

// The text, with the stretch in which it differs from `usual` in bold.
function stressed(text, usual) {
  const [words, others] = [text, usual].map((each) => each.split(/(?= )/));
  let [start, end] = [0, words.length];
  while (start < end - 1 && words[start] === others[start]) start++;
  while (start < end - 1 && words[end - 1] === others.at(end - 1 - words.length)) end--;
  const joined = (from, to) => words.slice(from, to).join("");
  return [joined(0, start), element("strong", {}, joined(start, end)), joined(end)];
}

// Choosing an alternative drafts a correction, in which the line reads `draft`.
function choice(label, line, draft) {
  const properties = { className: "choice", ...inLanguage(languages.target) };
  if (!settings.corrections) return element("li", {}, element("span", properties, ...label));
  const button = element("button", { type: "button", title: "Correct the translation with this", ...properties }, ...label);
  button.addEventListener("click", () => startCorrecting(targetLines().with(line, draft)));
  return element("li", {}, button);
}

function setCorrecting(correcting) {
  byId("correction-form").hidden = !correcting;
  byId("target").hidden = byId("target-tools").hidden = correcting;
}

function startCorrecting(lines) {
  byId("correction").value = lines.join("\n");
  setCorrecting(true);
  byId("details").classList.remove("pinned");
  byId("correction").focus();
}

function stopCorrecting() {
  setCorrecting(false);
  byId("correct").focus();
}

// The pairs to teach: each line that was changed, or the only line, which the user may just be confirming.
function correctedPairs() {
  const written = (lines) => lines.map((line) => line.trim()).filter(Boolean);
  const [sources, targets] = [shown.lines, byId("correction").value.split("\n")].map(written);
  if (sources.length !== targets.length) {
    throw new Error(`Write one line for each line of the source: it has ${sources.length}, the correction ${targets.length}.`);
  }
  const before = new Map(shown.lines.map((line, number) => [line.trim(), shown.translations[number].text.trim()]));
  const pairs = sources.map((source, number) => [source, targets[number]]);
  return pairs.filter(([source, target]) => pairs.length === 1 || before.get(source) !== target);
}

async function saveCorrection() {
  const pairs = correctedPairs();
  announce("Saving…");
  const learned = [];
  for (const [source, target] of pairs) learned.push(...(await corrections.add(source, target)));
  await retranslate();
  stopCorrecting();
  const examples = learned.slice(0, 3).map(([source, target]) => `\u2068${source}\u2069 → \u2068${target}\u2069`);
  const lesson = learned.length ? ` New phrases: ${examples.join("; ")}${learned.length > 3 ? "; …" : ""}` : "";
  announce(pairs.length ? `Correction saved.${lesson}` : "Nothing was changed.");
}

async function copy() {
  // The clipboard API is there only on HTTPS and on loopback.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(targetLines().join("\n"));
  } else {
    getSelection().selectAllChildren(byId("target"));
    document.execCommand("copy");
  }
  announce("Copied.");
}

async function connect() {
  byId("key-form").hidden = !settings.keyRequired || Boolean(savedKey());
  if (!byId("key-form").hidden) return byId("key").focus();
  byId("source").focus();
  await Promise.all([retranslate(), settings.corrections && corrections.load()]);
}

function on(id, type, handler) {
  byId(id).addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    try {
      await handler(event);
    } catch (error) {
      announce("");
      showError(error);
    }
  });
}

function showLanguages() {
  const { source, target } = languages;
  byId("pair").textContent = `${source.name} → ${target.name}`;
  document.title = `Sinuhe: ${source.name} to ${target.name}`;
  byId("source-name").textContent = source.name;
  byId("target-name").textContent = target.name;
  for (const id of ["source", "mirror", "phrase-source"]) Object.assign(byId(id), inLanguage(source));
  for (const id of ["target", "correction", "phrase-target", "spoken"]) Object.assign(byId(id), inLanguage(target));
}

on("source", "input", onTyping);
on("clear", "click", () => {
  byId("source").value = "";
  byId("source").focus();
  onTyping();
});
on("copy", "click", copy);
on("correct", "click", () => startCorrecting(targetLines()));
on("cancel", "click", stopCorrecting);
on("correction", "keydown", (event) => {
  if (event.key === "Escape") stopCorrecting();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("correction-form").requestSubmit();
});
on("correction-form", "submit", saveCorrection);
on("target", "keydown", ({ key }) => key === "Escape" && byId("details").classList.remove("pinned"));
on("details", "keydown", ({ key }) => key === "Escape" && phrases.focusSelected());
on("key-form", "submit", () => {
  saveKey(byId("key").value.trim());
  return connect();
});

showLanguages();
if (!settings.corrections) {
  byId("corrections-note").textContent =
    "Corrections are unavailable: this server translates through predict clients, and has no model directory to store them in.";
}
connect().catch(showError);
