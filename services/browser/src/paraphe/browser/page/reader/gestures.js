// Finds the elements that respond to the mouse without having a role, from their cursors, listeners and :hover rules.
const GESTURES = [
  ["double-click", ["dblclick"], ["onDoubleClick"]],
  ["right-click", ["contextmenu"], ["onContextMenu"]],
  ["hover", ["mouseenter", "mouseover", "pointerenter"], ["onMouseEnter", "onMouseOver"]],
];
const ITEM_HEIGHT = 200;

// Returns whether `el` is the body or a framework's root. A root listens for every event, which says nothing about its
// content.
const isRoot = (el) => el === document.body || listenersOf(el).size > 40;

// Returns the names of the handlers that a framework such as React keeps in an object on the element.
const handlersOf = (el) => Object.keys(el).flatMap((key) => (key.startsWith("__") ? Object.keys(Object(el[key])) : []));

function heardGestures(el) {
  if (isRoot(el)) return [];
  const handlers = handlersOf(el);
  const heard = ([, events, names]) => events.some((type) => listensFor(el, type)) || names.some((name) => handlers.includes(name));
  return GESTURES.filter(heard).map(([gesture]) => gesture);
}

function takesDrops(el) {
  if (isRoot(el)) return false;
  return listensFor(el, "dragover") || listensFor(el, "drop") || handlersOf(el).includes("onDrop");
}

const sortsChildren = (el) => takesDrops(el) && (listensFor(el, "pointerdown") || listensFor(el, "mousedown"));
const hasGrabCursor = (style) => /^(move|grab|all-scroll)$/.test(style.cursor);

function isDraggable(el, style, context) {
  if (el.getAttribute("draggable") === "true" || /sortable|draggable/.test(el.ariaRoleDescription)) return true;
  return context.sorted || (hasGrabCursor(style) && style.cursor !== context.cursor);
}

// Returns whether `el` is a list of similar items, any of which a click on the list could be meant for.
function isList(el) {
  const children = childrenOf(el);
  if (children.some((child) => isText(child) && child.data.trim())) return false;
  const counts = new Map();
  for (const child of children) {
    if (!isElement(child) || !child.textContent.trim() || child.matches("td,th,p")) continue;
    const kind = child.matches("li,tr") ? "item" : `${child.localName}.${child.classList[0] ?? ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return [...counts].some(([kind, count]) => count >= (kind.endsWith(".") ? 3 : 2));
}

// Returns whether `el` is or holds a list that is drawn. A click on a closed menu is meant for the menu itself.
function holdsList(el, depth = 2) {
  if (el.matches("tr,td,th") || getComputedStyle(el).display === "none") return false;
  return isList(el) || (depth > 0 && elementsOf(el).some((child) => holdsList(child, depth - 1)));
}

// Returns a sheet's selectors that show an element while the mouse is on another one, such as `tr:hover .actions`
// (`revealing`), and those that give a pointer only under the mouse (`pointing`).
const hoverSelectors = rememberingBySheet(({ rules: allRules }) => {
  const reveals = ({ style }) => (style.display && style.display !== "none") || style.visibility === "visible";
  const rules = allRules.filter((rule) => rule.selectorText.includes(":hover"));
  const selectorsOf = (test) => rules.filter(test).flatMap((rule) => rule.selectorText.split(/,(?![^(]*\))/));
  const revealing = selectorsOf(reveals).filter((selector) => /:hover.*[ >+~]/.test(selector));
  const pointing = selectorsOf(({ style }) => style.cursor === "pointer").filter((selector) => selector.includes(":hover"));
  return { revealing, pointing };
});

const hoverSelectorsIn = (root, kind) => [...root.styleSheets, ...root.adoptedStyleSheets].flatMap((sheet) => hoverSelectors(sheet)[kind]);

// Returns whether a rule gives `el` a pointer while the mouse is on it, wherever the mouse is now.
function pointsOnHover(el, page) {
  return page.pointingSelectors.some((selector) => {
    try { return el.matches(selector.replaceAll(":hover", "")); } catch { return false; }
  });
}

// Returns whether `el` is a row, a list item or a card that takes clicks although it also holds controls, such as a box
// to tick.
function opensOnClick(el, page) {
  const isRow = el.localName === "tr" || roleAttribute(el) === "row";
  if (isRow) return listensFor(el, "click") || [el, el.lastElementChild].some((each) => each && pointsOnHover(each, page));
  if (!listensFor(el, "click") || isRoot(el) || isCell(el) || isContainer(el) || findInside(el, (each) => isEntry(each) && !isBox(roleOf(each)))) return false;
  const isItem = isListItem(el) || hasTwin(el) || Boolean(findInside(el, (each) => isBox(roleOf(each))));
  const hasOwnText = (each) => !roleOf(each) && each.localName !== "label" && childrenOf(each).some((child) => (isText(child) ? child.data.trim() : isElement(child) && hasOwnText(child)));
  return isItem && hasOwnText(el);
}

// Returns the elements that reveal something hidden while the mouse is on them.
function hoverHosts(root) {
  const hosts = [];
  for (const selector of hoverSelectorsIn(root, "revealing")) {
    const hostSelector = selector.slice(0, selector.indexOf(":hover"));
    try {
      for (const el of root.querySelectorAll(selector.replaceAll(":hover", ""))) {
        if (!isShown(el)) hosts.push(el.parentElement?.closest(hostSelector) ?? el.previousElementSibling);
      }
    } catch { /* Without :hover, the selector may no longer be valid. */ }
  }
  return hosts;
}

// Returns whether `el` is the label of a component's control, to which it passes its clicks.
const isCaption = (el) => el.localName === "label" && el.id && el.getRootNode().querySelector(`[aria-labelledby~="${CSS.escape(el.id)}"]`);

// Returns the gestures that `el` itself takes (`own`), and those that it listens for on behalf of its items
// (`delegated`).
function gesturesOf(el, style, context) {
  const heard = heardGestures(el);
  const inherited = context.delegated;
  if (style.cursor === "pointer" && context.cursor !== "pointer") heard.push("click");
  else if (listensFor(el, "click") && !isRoot(el) && !isCaption(el) && !findInside(el, isInteractive)) heard.push("click");

  const isRow = el.localName === "tr" || roleAttribute(el) === "row";
  const isItem = isRow || context.inList;
  const own = new Set(isItem ? inherited : []);
  let delegated = isItem ? [] : inherited;
  if (heard.length && !isRow && isContainer(el)) {
    delegated = [...new Set([...delegated, ...heard.filter((gesture) => gesture !== "hover")])];
  } else heard.forEach((gesture) => own.add(gesture));

  // A hover that only highlights a row or shows a tooltip is not worth a ref in every cell.
  if (el.matches("td,th") || CELLS.has(roleAttribute(el))) own.delete("hover");
  if (context.page.hoverHosts.has(el)) own.add("hover");
  if (isDraggable(el, style, context)) own.add("draggable");
  return { own: [...own], delegated };
}

// Returns whether `el` holds a list, rows or a large area of controls, so that its listeners are meant for its content.
function isContainer(el) {
  const isGrid = (each) => each.localName === "tr" || roleAttribute(each) === "row";
  if (holdsList(el)) return true;
  if (el.matches("td,th")) return false;
  return Boolean(findInside(el, isGrid)) || (el.offsetHeight > 2 * ITEM_HEIGHT && Boolean(findInside(el, isInteractive)));
}
