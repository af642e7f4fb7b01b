// Keeps a huge text from exhausting memory: Chromium spends about a hundred bytes on each character that it lays out.
// Once very long texts add up to half a million characters, the next ones are moved into an element that is not drawn
// (a "shelf"). The reader still reads them.
(() => {
  const LONG_TEXT = 30_000;
  const NOT_LAID_OUT = "script,style,template,textarea,noscript,[contenteditable],paraphe-shelf";
  let allowance = 500_000;
  const counted = new WeakMap();
  // This is the latest text node. The parser lengthens it as the page arrives, without telling any observer.
  let latest = null;

  function shelve(text) {
    if (text.length < LONG_TEXT || !text.parentElement || text.parentElement.closest(NOT_LAID_OUT)) return;
    allowance -= text.length - (counted.get(text) ?? 0);
    counted.set(text, text.length);
    if (allowance > 0) return;
    const shelf = document.createElementNS("http://www.w3.org/1999/xhtml", "paraphe-shelf");
    shelf.style.display = "none";
    text.replaceWith(shelf);
    shelf.append(text);
  }

  function inspect(node) {
    if (latest) shelve(latest);
    if (node.nodeType === Node.TEXT_NODE) return shelve((latest = node));
    // While the page loads, the observer is told of every node. Afterwards, it is told only of the root of what a
    // script adds.
    if (document.readyState === "loading" || !(node.textContent?.length > allowance + LONG_TEXT)) return;
    const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    texts.forEach(shelve);
  }

  new MutationObserver((records) => {
    for (const record of records) (record.type === "childList" ? record.addedNodes : [record.target]).forEach(inspect);
  }).observe(document, { childList: true, characterData: true, subtree: true });
})();
