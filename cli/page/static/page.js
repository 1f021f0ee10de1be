// Keys, and updates in place. Every view also works without this, through links and forms.

const REFRESH_MS = 5000;
const NOTICE_MS = 4000;

const one = (selector) => document.querySelector(selector);
const chosen = () => one("[data-panel][aria-current]");
let opening = new AbortController();
let noticeTimer;
let isWriting = false;

function tell(text) {
  one("#notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => one("#notice").replaceChildren(), NOTICE_MS);
}

function complain(error) {
  if (error.name === "AbortError") return;
  tell(error instanceof TypeError ? "No answer. Is afcs ui still running?" : error.message);
}

async function load(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error((page.querySelector("#error") ?? page.body).textContent);
  return page;
}

function markChosen() {
  chosen()?.removeAttribute("aria-current");
  const id = one("[data-chosen]")?.dataset.chosen;
  if (id) document.getElementById(id)?.setAttribute("aria-current", "true");
}

async function open(link) {
  opening.abort();
  opening = new AbortController();
  const page = await load(link.dataset.panel, { signal: opening.signal });
  one("#panel").replaceChildren(...page.body.childNodes);
  one("#panel").scrollTop = 0;
  history.replaceState(null, "", link.href);
  markChosen();
}

// Replaces only the nodes that differ, which keeps a selection and what was scrolled.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const isAlike = shown.cloneNode().isEqualNode(fresh.cloneNode());
  if (!isAlike || shown.childNodes.length !== fresh.childNodes.length) return shown.replaceWith(fresh);
  const children = [...fresh.childNodes];
  [...shown.childNodes].forEach((child, at) => patch(child, children[at]));
}

async function renew() {
  const page = await load(location.href);
  patch(one("main"), page.querySelector("main"));
  markChosen();
}

function step(direction, selector = "*") {
  const all = [...document.querySelectorAll("main [data-step]")];
  if (direction < 0) all.reverse();
  const from = all.includes(document.activeElement) ? document.activeElement : chosen();
  const next = all.slice(all.indexOf(from) + 1).find((link) => link.closest(selector));
  if (!next) return tell("No more on this page");
  next.focus();
  if (next.dataset.panel) open(next).catch(complain);
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => step(1, ".doubtful"),
  Escape: () => (chosen() ?? one("main")).focus({ preventScroll: true }),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select") && event.key !== "Escape";
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = one(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return KEYS[event.key]?.();
  event.preventDefault();
  control.matches("input") ? control.select() : control.click();
});

document.addEventListener("click", async (event) => {
  if (event.target.matches("#panel .close")) return one("#panel").replaceChildren();
  const segment = event.target.closest(".segment");
  if (!segment || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const link = segment.querySelector("[data-panel]") ?? segment;
  link.focus({ preventScroll: true });
  await open(link).catch(complain);
  const isFromKeyboard = event.detail === 0;
  if (isFromKeyboard) one("#panel").focus();
});

// A write changes the button under the pointer, so the rest of a double click, or of a key that is
// held down, would do something else.
for (const type of ["click", "keydown"]) {
  document.addEventListener(type, (event) => {
    const isRepeat = event.detail > 1 || (event.repeat && event.key === "Enter");
    if (isRepeat && event.target.closest("form[method=post]")) event.preventDefault();
  });
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (isWriting) return;
  isWriting = true;
  try {
    const body = new URLSearchParams([...new FormData(form), ["tell", "1"]]);
    const told = await load(form.action, { method: "POST", body });
    await renew();
    document.getElementById(button.id)?.focus({ preventScroll: true });
    tell(told.body.textContent);
  } catch (error) {
    complain(error);
  } finally {
    isWriting = false;
  }
});

addEventListener("pageshow", (event) => {
  if (event.persisted) renew().catch(complain);
  else one("mark.wanted")?.scrollIntoView({ block: "start", inline: "center" });
});

async function refresh() {
  if (!document.hidden) await renew().catch(complain);
  setTimeout(refresh, REFRESH_MS);
}

markChosen();
if (one("[data-refresh]")) setTimeout(refresh, REFRESH_MS);
