"use strict";
// Sends the note, and shows the answer, in which the service has escaped the note's text. Nothing is stored.

const TYPING_PAUSE = 300; // milliseconds
const WORDS = {
  "zh-Hans": {
    title: "病历信息提取",
    placeholder: "在此粘贴一份病历",
    401: "请输入正确的访问密钥，可向管理员索取。",
    403: "请用 127.0.0.1 或 localhost 打开本页。",
    413: "病历太长，请分段提取。",
    422: "病历太长，请分段提取。",
    503: "服务正忙，请稍后再试。",
    unreachable: "连接不上服务，请稍后再试或联系管理员。",
    failed: "这份病历未能处理，请联系管理员。",
  },
  en: {
    title: "Findings in a note",
    placeholder: "Paste a Chinese medical note here",
    401: "Enter the right API key. Your administrator has it.",
    403: "Open this page at 127.0.0.1 or localhost.",
    413: "The note is too long. Send it in parts.",
    422: "The note is too long. Send it in parts.",
    503: "The service is busy. Try again shortly.",
    unreachable: "The service does not answer. Try again, or tell your administrator.",
    failed: "This note could not be read. Tell your administrator.",
  },
};

const byId = (id) => document.getElementById(id);
const [note, result, problem, key] = ["note", "result", "problem", "key"].map(byId);
let latest = 0; // the number of the only request whose answer may still be shown
let timer;

function setLanguage(language) {
  const words = WORDS[language];
  document.documentElement.lang = language;
  document.title = document.querySelector("h1").textContent = words.title;
  note.placeholder = note.ariaLabel = words.placeholder;
  problem.textContent = words[problem.dataset.kind] || words.failed;
}

function switchLanguage() {
  const language = document.documentElement.lang === "en" ? "zh-Hans" : "en";
  history.replaceState(null, "", language === "en" ? "?lang=en" : location.pathname);
  setLanguage(language);
}

async function ask(text) {
  const headers = { "Content-Type": "application/json" };
  if (key) {
    if (!/^[!-~]+$/.test(key.value.trim())) return { trouble: 401 };
    headers.Authorization = `Bearer ${key.value.trim()}`;
  }
  try {
    const response = await fetch("page/findings", { method: "POST", headers, body: JSON.stringify({ text }) });
    return response.ok ? { html: await response.text() } : { trouble: response.status };
  } catch {
    return { trouble: "unreachable" };
  }
}

// One note's findings must never stay beside another's text, so an answer that comes late is dropped.
function outdate() {
  clearTimeout(timer);
  result.setAttribute("aria-busy", true);
  return ++latest;
}

async function find() {
  const number = outdate();
  const { html = "", trouble } = note.value.trim() ? await ask(note.value) : {};
  if (number !== latest) return;
  result.innerHTML = html;
  result.setAttribute("aria-busy", false);
  document.body.classList.toggle("answered", Boolean(html));
  problem.hidden = !trouble;
  problem.dataset.kind = trouble;
  setLanguage(document.documentElement.lang);
}

function findSoon(event) {
  outdate();
  if (!event.isComposing) timer = setTimeout(find, TYPING_PAUSE); // not for half-typed pinyin
}

function replaceNote(text) {
  note.value = text;
  find();
}

// Pointing at a row shows its places in the text, and the other way round.
function point(event) {
  for (const element of result.querySelectorAll(".pointed")) element.classList.remove("pointed");
  const target = event.target.closest("[data-entry]");
  if (!target) return;
  const elements = [...result.querySelectorAll(`[data-entry="${target.dataset.entry}"]`)];
  for (const element of elements) element.classList.add("pointed");
  if (event.type === "click") {
    elements.find((element) => element.tagName !== target.tagName).scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
}

setLanguage(new URLSearchParams(location.search).get("lang") === "en" ? "en" : "zh-Hans");
byId("language").addEventListener("click", switchLanguage);
byId("sample").addEventListener("click", () => replaceNote(note.dataset.sample));
byId("clear").addEventListener("click", () => {
  replaceNote("");
  note.focus();
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!note.value.trim()) note.focus();
  find();
});
note.addEventListener("input", findSoon);
note.addEventListener("compositionend", findSoon);
for (const type of ["pointerover", "focusin", "click"]) result.addEventListener(type, point);
