// Every page works without this. It keeps live pages fresh, and makes the Copy buttons copy.
const REFRESH_MS = 3000;

async function refresh() {
  if (!document.querySelector("[data-refresh]")) return;
  if (!document.hidden) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
      if (response.redirected) return location.reload(); // The login has ended.
      if (!response.ok) throw new Error(response.statusText);
      swap(new DOMParser().parseFromString(await response.text(), "text/html"));
      document.getElementById("stale").hidden = true;
    } catch {
      document.getElementById("stale").hidden = false;
    }
  }
  setTimeout(refresh, REFRESH_MS);
}

function swap(fresh) {
  // Nothing moves under a finger, the keyboard's focus or a selection.
  if (document.querySelector("main :is(:active, :focus-visible), main button:hover") || String(getSelection())) return;
  for (const part of document.querySelectorAll("[data-live]")) part.replaceWith(fresh.getElementById(part.id));
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const quote = target.previousElementSibling;
  getSelection().selectAllChildren(quote);
  // Browsers offer the clipboard only on https and on loopback.
  await navigator.clipboard?.writeText(quote.textContent);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

setTimeout(refresh, REFRESH_MS);
