// Finds where the mouse must go to reach a control.
const MOUSE_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "contextmenu"];
let missed = false;
let stopGuarding = () => {};

// A point at which the mouse reaches `el` itself rather than a control inside it, or null if it is covered.
function pointOn(el) {
  const isRow = el.localName === "tr" || roleAttribute(el) === "row";
  const boxes = [...(isRow ? unwrappedCells(el) : []), el].flatMap((each) => [...each.getClientRects()]);
  const edges = boxes.map(({ left, top, bottom }) => ({ left, right: left + 8, top, bottom }));
  const points = [...boxes, ...edges].map(middleOf).filter(Boolean).map((point) => ({ ...point, hit: elementAt(point.x, point.y) }));
  const reaching = points.filter(({ hit }) => isHitOn(el, hit));
  const isOnInnerControl = ({ hit }) => holds(el, hit) && findAround(hit, (each) => each === el || roleOf(each)) !== el;
  const point = reaching.find((each) => !isOnInnerControl(each)) ?? reaching[0];
  return point ? { x: point.x, y: point.y } : null;
}

// Says whether it had to scroll.
function bringIntoView(el) {
  if (pointOn(el)) return false;
  const before = el.getBoundingClientRect();
  el.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const after = el.getBoundingClientRect();
  return before.top !== after.top || before.left !== after.left;
}

// A restyled box lies under the drawing that its label holds, so a person clicks the label.
function clickTarget(el) {
  bringIntoView(el);
  if (pointOn(el) || !/^(checkbox|radio)$/.test(el.type)) return el;
  return [...el.labels].find((label) => isShown(label) && pointOn(label)) ?? el;
}

// The page may move between the aim and the click, which must then reach nothing.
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

// Null leaves the click to Playwright, which waits for what moves and knows where frames are, but takes longer.
function aim(el) {
  const target = clickTarget(el);
  const isMoving = document.getAnimations().some(({ playState, effect }) => playState === "running" && effect?.target && holds(effect.target, target));
  const point = window === top && !isMoving && !el.matches(":disabled") ? pointOn(target) : null;
  if (point) guardClick(target);
  return point;
}

function takeMiss() {
  stopGuarding();
  const result = missed;
  missed = false;
  return result;
}

// Where to take hold of `el`, from its top left corner: by its handle, if it has one.
function gripOf(el) {
  bringIntoView(el);
  const isHandle = (each) => isShown(each) && (hasGrabCursor(getComputedStyle(each)) || /handle|grip/i.test(each.getAttribute("class")));
  const point = pointOn(hasGrabCursor(getComputedStyle(el)) ? el : (findInside(el, isHandle) ?? el));
  const box = el.getBoundingClientRect();
  return point && { x: point.x - box.left, y: point.y - box.top };
}
