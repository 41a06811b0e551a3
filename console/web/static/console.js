// Every page works without this. It keeps open pages fresh, says so when it cannot, and makes the Copy buttons copy.
const REFRESH_MS = 3000;
const PATIENCE_MS = 8000;
const SETTLE_MS = 700;
const byId = (id) => document.getElementById(id);
let timer;
let movedAt = -Infinity;
let pointer = null;

async function refresh() {
  clearTimeout(timer);
  if (!document.hidden) {
    const trouble = await update().catch(() => "stale");
    for (const id of ["stale", "logged-out"]) byId(id).hidden = trouble !== id;
    document.body.classList.toggle("outdated", Boolean(trouble));
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, REFRESH_MS);
}

// Returns what keeps the page from being fresh, if anything does.
async function update() {
  const address = byId("troubles").dataset.source;
  const response = await fetch(address, { headers: { "Kleefleet-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.redirected) return "logged-out";
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("troubles")) return "stale"; // A proxy's error page.
  const isOutage = response.status >= 500;
  if (!isOutage && document.querySelector("[data-passing]")) return location.reload();

  const pointedAt = buttonUnderPointer();
  for (const part of document.querySelectorAll("[data-live]")) {
    // In an outage the page keeps what it showed, and what was typed into it. The banner says what is down.
    if (!(isOutage && part.id === "main")) morph(part, fresh.getElementById(part.id));
  }
  if (buttonUnderPointer() !== pointedAt) movedAt = performance.now();
  return isOutage ? "outage" : null;
}

// Makes `node` like `wanted` in place, so that the focus, a selection, typed text and open details all stay.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if (wanted.hasAttribute("data-kept")) return; // A refresh has nothing better to put there.
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  const unused = new Set(node.childNodes);
  const pairs = [...wanted.childNodes].map((child) => {
    const kept = [...unused].find((each) => isSamePart(each, child));
    unused.delete(kept);
    return [kept, child];
  });
  for (const gone of unused) gone.remove();
  pairs.forEach(([kept, child], place) => {
    // An element that is moved loses the focus, so the white space in its way is moved instead.
    while (kept instanceof Element && node.childNodes[place] instanceof Text) node.append(node.childNodes[place]);
    if (node.childNodes[place] !== (kept ?? child)) node.insertBefore(kept ?? child, node.childNodes[place] ?? null);
    if (kept) morph(kept, child);
  });
}

// What acts on one case has that case's id, so it is never reused for another.
function isSamePart(one, other) {
  const same = (name) => one.getAttribute?.(name) === other.getAttribute?.(name);
  return one.nodeName === other.nodeName && ["id", "name", "action"].every(same);
}

function buttonUnderPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest("#main button");
}

document.addEventListener("pointermove", ({ clientX, clientY }) => (pointer = { x: clientX, y: clientY }));

// A button that has only just slid under the pointer is not the one that was aimed at.
document.addEventListener("submit", (event) => {
  if (performance.now() - movedAt > SETTLE_MS || event.submitter !== buttonUnderPointer()) return;
  event.preventDefault();
  byId("moved").hidden = false;
  setTimeout(() => (byId("moved").hidden = true), 2 * REFRESH_MS);
});

document.addEventListener("click", async ({ target }) => {
  for (const popover of document.querySelectorAll(".popover[open]")) popover.open = popover.contains(target);
  if (!target.matches("[data-copied]")) return;
  const quote = target.previousElementSibling;
  getSelection().selectAllChildren(quote);
  // Browsers offer the clipboard only on https and on loopback.
  await navigator.clipboard?.writeText(quote.textContent);
  target.textContent = navigator.clipboard ? target.dataset.copied : target.dataset.selected;
});

document.addEventListener("keydown", ({ key }) => {
  const popover = document.querySelector(".popover[open]");
  if (key !== "Escape" || !popover) return;
  popover.open = false;
  popover.querySelector("summary").focus();
});

// Not on `toggle`, which comes too late for the first key that is typed.
document.addEventListener("click", (event) => {
  const popover = event.target.closest(".popover:not([open])");
  if (!popover) return;
  event.preventDefault();
  popover.open = true;
  popover.querySelector("input:not([type=hidden])").focus();
});

if (byId("troubles")) {
  timer = setTimeout(refresh, REFRESH_MS);
  document.addEventListener("visibilitychange", refresh);
}
