// Walks the DOM as it is drawn, through shadow roots and slots. All the files of this folder share one scope.
const watch = window[Symbol.for("paraphe.watch")];
const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "datalist"]);
const NO_EVENTS = new Set();

const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const isShown = (el) => el.checkVisibility({ visibilityProperty: true });
const isText = (node) => node.nodeType === Node.TEXT_NODE;
const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const isInline = (style) => /^(inline|contents|ruby)/.test(style.display);
const textOf = (el) => squeeze(el.innerText ?? el.textContent);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;
const roleAttribute = (el) => el.getAttribute("role")?.trim().split(" ")[0] ?? "";
const elementsOf = (el) => childrenOf(el).filter(isElement);
const listenersOf = (target) => watch?.listeners.get(target) ?? NO_EVENTS;
const listensFor = (target, type) => listenersOf(target).has(type) || Boolean(target[`on${type}`]);

function childrenOf(el) {
  const children = el.localName === "slot" ? el.assignedNodes() : [];
  if (children.length) return children;
  // This loop is several times faster than going through `childNodes`.
  for (let child = (el.shadowRoot ?? el).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function descendantsOf(el) {
  const all = [];
  findInside(el, (inner) => void all.push(inner));
  return all;
}

function findInside(el, test) {
  for (const child of childrenOf(el)) {
    const found = isElement(child) && (test(child) ? child : findInside(child, test));
    if (found) return found;
  }
  return null;
}

function findAround(node, test) {
  while (node && !test(node)) node = parentOf(node);
  return node;
}

const ancestorsOf = (el) => (el && el !== document.body ? [el, ...ancestorsOf(parentOf(el))] : []);
const holds = (el, node) => Boolean(findAround(node, (each) => each === el));

function focusedElement() {
  let el = document.activeElement;
  while (el?.shadowRoot?.activeElement) el = el.shadowRoot.activeElement;
  return el;
}

// Returns the element that a click at this point would reach.
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  while (el?.shadowRoot) {
    const inner = el.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === el || !el.shadowRoot.contains(inner)) break;
    el = inner;
  }
  return el;
}

// Returns whether a click on `hit` reaches `el`. A click on slotted text is reported on the shadow root's host, which
// is outside the control that shows the text.
const isHitOn = (el, hit) => holds(el, hit) || (hit === el.getRootNode().host && Boolean(el.querySelector("slot")));

// Returns the middle of the part of a box that is in the window, or null. It is in whole pixels, as mouse events are.
function middleOf(box) {
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
  return left < right && top < bottom ? { x: Math.floor((left + right) / 2), y: Math.floor((top + bottom) / 2) } : null;
}

// Splits the value of a `content` property into what is drawn and, if it has one, the text for screen readers.
const partsOfContent = (content) => content.replace(/url\(".*?"\)/g, "").split(/(?<=^|"|\s)\s*\/ (?=")/);

function stringsIn(cssValue) {
  const strings = [...cssValue.matchAll(/"((?:\\.|[^"\\])*)"/g)].map((match) => match[1]);
  return strings.join("").replace(/\\[0-9a-f]{1,2} /g, " ").replace(/\\(.)/g, "$1");
}

// Returns the text that CSS puts before or after an element, as a screen reader says it.
function generatedText(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  if (!style.content.endsWith('"') || style.display === "none") return "";
  const text = stringsIn(partsOfContent(style.content).at(-1));
  return style.display === "inline" ? text : ` ${text} `;
}
