// Returns the text that a screenshot shows whole, judging by where each piece of text is drawn.
(fullPage) => {
  const texts = document.createTreeWalker(document.body ?? document.documentElement, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const shown = [];
  while (texts.nextNode()) {
    range.selectNodeContents(texts.currentNode);
    const box = range.getBoundingClientRect();
    const inside = fullPage || (box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight && box.right <= innerWidth);
    if (box.width && box.height && inside) shown.push(texts.currentNode.data.trim());
  }
  return shown.join("\n").toWellFormed();
}
