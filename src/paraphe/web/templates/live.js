// Reloads the page when what it shows has changed, unless someone is filling in a form.
const { pulse, seen } = document.body.dataset;
let editing = false;
addEventListener("input", () => (editing = true));
const timer = setInterval(async () => {
  const reply = await fetch(pulse).catch(() => null);
  if (reply?.ok && (await reply.json()) !== seen && !editing) clearInterval(timer), location.reload();
}, 700);
addEventListener("submit", () => (editing = true));

// The second half of a double click must not approve the request that comes next.
for (const button of document.querySelectorAll("[data-after-a-moment]")) {
  button.disabled = true;
  setTimeout(() => (button.disabled = false), 600);
}
