// Finds where the mouse must go to reach a control.
const MOUSE_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "contextmenu"];
let missed = false;
let stopGuarding = () => {};

// Returns a point at which the mouse reaches `el`, if possible outside whatever takes clicks inside it. Returns null if
// `el` is covered.
function pointOn(el) {
  const isRow = el.localName === "tr" || roleAttribute(el) === "row";
  const holdsControls = !roleOf(el) && Boolean(findInside(el, (each) => isBox(roleOf(each))) || (isRow && findInside(el, roleOf)));
  const boxes = [...(isRow ? unwrappedCells(el) : []), el].flatMap((each) => [...each.getClientRects()]);
  const edges = boxes.map(({ left, top, bottom }) => ({ left, right: left + 8, top, bottom }));
  const points = [...boxes, ...edges].map(middleOf).filter(Boolean).map((point) => ({ ...point, hit: elementAt(point.x, point.y) }));
  const reaching = points.filter(({ hit }) => isHitOn(el, hit));
  const outside = (test) => reaching.find(({ hit }) => !holds(el, hit) || findAround(hit, (each) => each === el || test(each)) === el);
  const holdsBox = (each) => isCell(each) && findInside(each, (inner) => isBox(roleOf(inner)));
  const takesClicks = (each) => roleOf(each) || each.control || listensFor(each, "click") || holdsBox(each);
  const point = (holdsControls && outside(takesClicks)) || outside(roleOf) || reaching[0];
  return point ? { x: point.x, y: point.y } : null;
}

// Scrolls `el` into view if the mouse cannot reach it. Returns whether it moved.
function bringIntoView(el) {
  if (pointOn(el)) return false;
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

// Cancels the next click if it does not land on `el`, since the page may move between the aim and the click.
function guardClick(el) {
  let isOff = null;
  const check = (event) => {
    if (!event.isTrusted) return;
    isOff ??= !isHitOn(el, elementAt(event.clientX, event.clientY));
    if (!isOff) return stopGuarding();
    missed = true;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  MOUSE_EVENTS.forEach((type) => addEventListener(type, check, true));
  stopGuarding = () => MOUSE_EVENTS.forEach((type) => removeEventListener(type, check, true));
}

// Returns the point to click. Null leaves the click to Playwright, which waits for moving elements and knows where
// frames are, but takes longer.
function aim(el) {
  const target = clickTarget(el);
  const isMoving = document.getAnimations().some(({ playState, effect }) => playState === "running" && effect?.target && holds(effect.target, target));
  const point = window === top && !isMoving && !el.matches(":disabled") ? pointOn(target) : null;
  if (point) guardClick(target);
  return point;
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
