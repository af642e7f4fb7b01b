// Finds where the mouse must go to reach a control.
const MOUSE_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "contextmenu"];
const EDGE = 8;
let missed = false;
let stopGuarding = () => {};

// Returns the first text of `el` that has a letter or a digit and belongs to no control inside it.
function titleOf(el, isRival) {
  for (const child of childrenOf(el)) {
    const found = isText(child) ? /[\p{L}\p{N}]/u.test(child.data) && child : isElement(child) && isDrawn(child) && !isRival(child) && titleOf(child, isRival);
    if (found) return found;
  }
  return null;
}

function boxesOfText(node) {
  const range = document.createRange();
  range.selectNode(node);
  return [...range.getClientRects()];
}

// Yields the boxes whose middles may be clicked to reach `el`, the best first. Whatever stands at the middle of a card
// may act without saying so, which makes the card's title a safer place.
function* boxesToClick(el, isRival) {
  const isRow = el.localName === "tr" || roleAttribute(el) === "row";
  const boxes = [...(isRow ? unwrappedCells(el) : []), el].flatMap((each) => [...each.getClientRects()]);
  const title = el.firstElementChild && !isField(el) && !el.isContentEditable && titleOf(el, isRival);
  const middle = title && !isRow && boxes[0] && middleOf(boxes[0]);
  if (title && !(middle && holds(elementAt(middle.x, middle.y), title))) yield* boxesOfText(title);
  yield* boxes;
  yield* boxes.map(({ left, top, bottom }) => ({ left, right: left + EDGE, top, bottom }));
  yield* boxes.map(({ right, top, bottom }) => ({ left: right - EDGE, right, top, bottom }));
  yield* boxes.map(({ left, right, top }) => ({ left, right, top, bottom: top + EDGE }));
  yield* boxes.map(({ left, right, bottom }) => ({ left, right, top: bottom - EDGE, bottom }));
}

// Returns a test of whether a click on an element inside `el` would do something else than a click on `el`.
function rivalTest(el) {
  const hasBox = (each) => findInside(each, (inner) => isBox(roleOf(inner)));
  const isListedApart = (each) => memory.elements.get(memory.known.get(each)?.ref) === each;
  // A part that shows all the text of `el` is only its face.
  const actsAlone = (each) => (listensFor(each, "click") || isListedApart(each)) && squeeze(each.textContent) !== squeeze(el.textContent);
  return (each) => Boolean(isCell(each) ? hasBox(each) : roleOf(each) || (each.control && each.control !== el) || actsAlone(each));
}

// Returns the element inside `el` that would take a click on `hit` in its place, or null.
function rivalAt(el, hit, isRival) {
  const taker = holds(el, hit) ? findAround(hit, (each) => each === el || isRival(each)) : el;
  return taker === el ? null : taker;
}

// Returns a point at which the mouse reaches `el`, if possible outside whatever takes clicks inside it. Otherwise the
// point has that inner element as its `rival`. Returns null if `el` is covered.
function pointOn(el) {
  const isRival = rivalTest(el);
  let fallback = null;
  for (const box of boxesToClick(el, isRival)) {
    const point = middleOf(box);
    const hit = point && elementAt(point.x, point.y);
    if (!hit || !isHitOn(el, hit)) continue;
    const rival = rivalAt(el, hit, isRival);
    if (!rival) return point;
    fallback ??= { ...point, rival };
  }
  return fallback;
}

// Returns the name of an inner control that would take a click on `el` and do something else, or "". A link, a field or a
// namesake that fills `el` is what a person clicks too.
function nameOfIntruder(el, rival) {
  const role = roleOf(rival) ?? "clickable";
  if (!/^(button|clickable)$/.test(role) || rival.control || isCell(rival) || hasValue(roleOf(el) ?? "")) return "";
  const name = nameOf(rival, role) || fallbackName(rival);
  return shownText(rival) === shownText(el) || says(name, memory.known.get(el)?.name ?? "") ? "" : name;
}

// Scrolls `el` into view if the mouse cannot reach it. Returns whether it moved.
function bringIntoView(el) {
  const point = pointOn(el);
  if (point && !point.rival) return false;
  const before = el.getBoundingClientRect();
  el.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const after = el.getBoundingClientRect();
  return before.top !== after.top || before.left !== after.left;
}

// Returns the element to click. A restyled checkbox lies under the drawing in its label, so a person clicks the label.
// A read-only field may leave its clicks to the box around it.
function clickTarget(el) {
  bringIntoView(el);
  if (pointOn(el)) return el;
  if (el.readOnly) return findAround(el, (each) => getComputedStyle(each).pointerEvents !== "none") ?? el;
  if (!/^(checkbox|radio)$/.test(el.type)) return el;
  return [...el.labels].find((label) => isShown(label) && pointOn(label)) ?? el;
}

// Cancels the next click if `isAmiss` says so, since the page may change between the aim and the click.
function guardClick(isAmiss) {
  let isOff = null;
  const check = (event) => {
    if (!event.isTrusted) return;
    isOff ??= isAmiss(event);
    if (!isOff) return stopGuarding();
    missed = true;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  MOUSE_EVENTS.forEach((type) => addEventListener(type, check, true));
  stopGuarding = () => MOUSE_EVENTS.forEach((type) => removeEventListener(type, check, true));
}

// Returns the `point` to click. If it is null, the click is left to Playwright at the `position` within the element:
// it waits for moving elements and knows where frames are, but takes longer.
function aim(el, hasChanged) {
  const target = clickTarget(el);
  const isMoving = document.getAnimations().some(({ playState, effect }) => playState === "running" && effect?.target && holds(effect.target, target));
  const { x, y, rival } = pointOn(target) ?? {};
  const isDirect = x !== undefined && window === top && !isMoving && !el.matches(":disabled");
  const misses = (hit) => !isHitOn(target, hit) || (!rival && Boolean(rivalAt(target, hit, rivalTest(target))));
  guardClick((event) => (isDirect && misses(elementAt(event.clientX, event.clientY))) || Boolean(hasChanged()));
  const box = target.getBoundingClientRect();
  const position = x === undefined ? null : { x: x - box.left - target.clientLeft, y: y - box.top - target.clientTop };
  return { point: isDirect ? { x, y } : null, position, intruder: rival ? nameOfIntruder(target, rival) : "" };
}

// Returns whether the last click was cancelled because it missed, and forgets it.
function takeMiss() {
  stopGuarding();
  const result = missed;
  missed = false;
  return result;
}

// Returns where to grab `el` for a drag, measured from its top left corner. The point is on its handle if it has one.
function gripOf(el) {
  bringIntoView(el);
  const isHandle = (each) => isShown(each) && (hasGrabCursor(getComputedStyle(each)) || /handle|grip/i.test(each.getAttribute("class")));
  const point = pointOn(hasGrabCursor(getComputedStyle(el)) ? el : (findInside(el, isHandle) ?? el));
  const box = el.getBoundingClientRect();
  return point && { x: point.x - box.left, y: point.y - box.top };
}
