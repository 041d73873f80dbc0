"use strict";
// Search and filters. The page is whole without this script, which never treats a note's text as markup.

const PAGE_SIZE = 30;
const FREQUENT_NAMES = 12;

const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFKC").toLowerCase();

const notes = Array.from(document.querySelectorAll("article"), (article) => ({
  article,
  text: folded(article.querySelector("h2").textContent + "\n" + article.querySelector(".text").textContent),
  entries: Array.from(article.querySelectorAll("dd mark"), (element) => ({
    number: element.dataset.entry,
    name: element.firstChild.textContent,
    text: folded(element.textContent),
    label: element.dataset.label,
    assertion: element.className,
    hue: element.getAttribute("style").split(":")[1],
  })),
}));
const chosen = { label: new Set(), assertion: new Set() };
let matching = []; // each note that matches, with its entries that do
let shownCount = 0;

// For each value of a key, the number of notes that have it, the commonest first.
function countNotes(entryLists, key) {
  const counts = new Map();
  for (const entries of entryLists) {
    for (const value of new Set(entries.map((entry) => entry[key]))) {
      counts.set(value, (counts.get(value) || 0) + 1);
    }
  }
  return new Map([...counts].sort((a, b) => b[1] - a[1]));
}

function makeButton(text, count, onClick) {
  const button = document.createElement("button");
  const number = document.createElement("small");
  number.textContent = count;
  button.type = "button";
  button.title = `${count} 份病历`;
  button.append(text, number);
  button.addEventListener("click", onClick);
  return button;
}

function makeFilter(key, value, text, count) {
  const button = makeButton(text, count, () => {
    if (!chosen[key].delete(value)) chosen[key].add(value);
    button.setAttribute("aria-pressed", chosen[key].has(value));
    update();
  });
  button.setAttribute("aria-pressed", false);
  return button;
}

function addFilters() {
  const entryLists = notes.map((note) => note.entries);
  const hues = new Map(entryLists.flat().map((entry) => [entry.label, entry.hue]));
  for (const [label, count] of countNotes(entryLists, "label")) {
    const button = makeFilter("label", label, label, count);
    button.style.setProperty("--hue", hues.get(label));
    byId("labels").append(button);
  }
  const counts = countNotes(entryLists, "assertion");
  for (const [assertion, word] of JSON.parse(byId("assertions").dataset.words)) {
    if (counts.has(assertion)) byId("assertions").append(makeFilter("assertion", assertion, word, counts.get(assertion)));
  }
}

// Under a filter, each word must be in a finding that passes it: 糖尿病 with 肯定 skips a note that denies diabetes.
function update() {
  const words = folded(byId("query").value).split(/\s+/).filter(Boolean);
  const isFiltered = chosen.label.size + chosen.assertion.size > 0;
  const passes = (entry) => Object.entries(chosen).every(([key, values]) => !values.size || values.has(entry[key]));
  const holdsAWord = (entry) => !words.length || words.some((word) => entry.text.includes(word));

  matching = [];
  for (const note of notes) {
    const entries = note.entries.filter((entry) => holdsAWord(entry) && passes(entry));
    const isFound = (word) => entries.some((entry) => entry.text.includes(word)) || (!isFiltered && note.text.includes(word));
    if (words.every(isFound) && (entries.length || !isFiltered)) matching.push({ note, entries });
    note.article.hidden = true;
  }
  const isNarrowed = isFiltered || words.length > 0;
  document.body.classList.toggle("narrowed", isNarrowed);
  byId("summary").textContent = isNarrowed ? `${matching.length} / ${notes.length} 份病历` : `共 ${notes.length} 份病历`;
  byId("nothing").hidden = matching.length > 0;
  showFrequentNames();
  shownCount = 0;
  showMore(PAGE_SIZE);
  window.scrollTo(0, 0);
}

// Denials are left out unless they were asked for, since a count would pass them off as findings.
function showFrequentNames() {
  const isCounted = (entry) => chosen.assertion.size || ["present", ""].includes(entry.assertion);
  const counts = countNotes(matching.map((match) => match.entries.filter(isCounted)), "name");
  const buttons = [...counts].slice(0, FREQUENT_NAMES).map(([name, count]) =>
    makeButton(name, count, () => {
      byId("query").value = name;
      update();
    }),
  );
  byId("frequent").replaceChildren(...buttons);
}

function showMore(count) {
  for (const { note, entries } of matching.slice(shownCount, shownCount + count)) {
    const numbers = new Set(document.body.classList.contains("narrowed") ? entries.map((entry) => entry.number) : []);
    for (const mark of note.article.querySelectorAll("mark")) {
      mark.classList.toggle("match", numbers.has(mark.dataset.entry));
    }
    note.article.hidden = false;
  }
  shownCount += count;
  byId("more").hidden = shownCount >= matching.length;
}

// Pointing at an entry shows its places in the text, and the other way round.
function point(event) {
  for (const mark of document.querySelectorAll(".pointed")) mark.classList.remove("pointed");
  const target = event.target.closest("mark[data-entry]");
  if (!target) return;
  for (const mark of target.closest("article").querySelectorAll(`[data-entry="${target.dataset.entry}"]`)) {
    mark.classList.add("pointed");
  }
}

function clear() {
  byId("query").value = "";
  for (const values of Object.values(chosen)) values.clear();
  for (const button of document.querySelectorAll("[aria-pressed]")) button.setAttribute("aria-pressed", false);
  update();
}

addFilters();
byId("controls").hidden = false;
byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("controls").addEventListener("reset", clear);
byId("query").addEventListener("input", (event) => event.isComposing || update()); // not for half-typed pinyin
byId("query").addEventListener("compositionend", update);
byId("more").addEventListener("click", () => showMore(PAGE_SIZE));
document.body.addEventListener("pointerover", point);
window.addEventListener("beforeprint", () => showMore(matching.length));
update();
