// Disables new approval buttons for a moment: the second half of a double click must not approve the request that comes next.
function holdBackNewButtons() {
  for (const button of document.querySelectorAll("[data-after-a-moment]")) {
    delete button.dataset.afterAMoment;
    button.disabled = true;
    setTimeout(() => (button.disabled = false), 600);
  }
}

// Shows the time left. It starts from the seconds that the server counted, since the reader's clock may be wrong.
function countDown() {
  const words = new Intl.RelativeTimeFormat(document.documentElement.lang, { style: "short" });
  for (const span of document.querySelectorAll("[data-seconds-left]")) {
    span.dataset.since ??= Date.now();
    const left = Math.max(0, span.dataset.secondsLeft - (Date.now() - span.dataset.since) / 1000);
    const [count, unit] = left < 60 ? [left, "second"] : [left / 60, "minute"];
    span.textContent = ` (${words.format(Math.floor(count), unit)})`;
  }
}

for (const update of [holdBackNewButtons, countDown]) {
  update();
  addEventListener("refreshed", update);
}
setInterval(countDown, 1000);
