// Learns the tooltips of the controls that show only an icon. A tooltip that is in no attribute is found by experiment:
// the control is sent the events of a hover, the timers that they start are run at once, and the text that floats up is
// noted.
const LONGEST_TOOLTIP = 60;
const MOST_PROBES = 60;
const MOST_PROBED_ALIKE = 3;
const PROBE_ROUNDS = 4;
const TOOLTIP_ATTRIBUTE = /(title|tip|hint|balloon|tip\w*-(content|text|label))$/;
const probed = new WeakMap(); // This maps a control's element to its look when it was probed, and to its tooltip.
const sharedTooltips = new Map(); // This maps a look that many controls share to their tooltip.
const lastFloated = new WeakMap(); // This maps a floating element to the text that it last showed.

// Returns `el` with the elements that only wrap it, from the outermost to the innermost.
function withWrappers(el) {
  const chain = [el];
  const isContent = (node) => isElement(node) || (isText(node) && node.data.trim());
  const wraps = (outer) => outer && !isRoot(outer) && !isCell(outer) && childrenOf(outer).filter(isContent).length === 1;
  while (chain.length < 3 && wraps(parentOf(chain[0]))) chain.unshift(parentOf(chain[0]));
  return chain;
}

// Returns the tooltip that the markup gives. An attribute may hold an id or a flag instead, which reads as no word.
function writtenTooltip(el) {
  const isWords = (text) => text.length <= LONGEST_TOOLTIP && /^(\p{Lu}?[\p{Ll}\p{Lo}'’]+|\p{Lu}+)([ ,:.…]|$)/u.test(text) && !/^(true|false)$/.test(text);
  const attributes = [el, ...withWrappers(el), ...descendantsOf(el)].flatMap((each) => [...each.attributes]);
  const given = attributes.filter(({ name }) => TOOLTIP_ATTRIBUTE.test(name)).map(({ value }) => value);
  const described = (el.ariaDescribedByElements ?? []).map((each) => each.textContent);
  return [...given, ...described].map(squeeze).find(isWords) ?? "";
}

function hearsHover(el) {
  const hears = (each) => heardGestures(each).includes("hover") || handlersOf(each).some((name) => /^onPointer(Enter|Move)$/.test(name));
  return [...withWrappers(el), ...descendantsOf(el)].some(hears);
}

// Returns what tells a control's icon from others. A control that changes its look may have changed its tooltip.
const lookOf = (el, icon) => [icon, el.matches(":disabled"), el.localName, el.classList[0], parentOf(el).classList[0]].join(" ");

// Returns the tooltip that was learnt for a control, "" if it has none, or undefined if it was not probed.
function knownTooltip(el, look) {
  return probed.get(el)?.look === look ? probed.get(el).text : sharedTooltips.get(look);
}

// Sends the events that the mouse would cause by moving onto `el`, or off it.
function sendHover(el, isEntering) {
  const chain = withWrappers(el);
  while (elementsOf(chain.at(-1)).length) chain.push(elementsOf(chain.at(-1))[0]);
  const [inside, outside] = [chain.at(-1), parentOf(chain[0])];
  const [from, to] = isEntering ? [outside, inside] : [inside, outside];
  const { x: clientX, y: clientY } = middleOf(el.getBoundingClientRect()) ?? { x: 0, y: 0 };
  const send = (target, type, relatedTarget, bubbles) => {
    const details = { bubbles, composed: bubbles, relatedTarget, clientX, clientY, pointerType: "mouse", view: window };
    target.dispatchEvent(new PointerEvent(`pointer${type}`, details));
    target.dispatchEvent(new MouseEvent(`mouse${type}`, details));
  };
  watch.hurry();
  send(from, "out", to, true);
  send(to, "over", from, true);
  chain.forEach((each) => send(each, isEntering ? "enter" : "leave", outside, false));
  if (isEntering) send(inside, "move", null, true);
}

// Returns the text of the floating element that these changes of the page brought up beside `el`, or "".
function floatedText(changes, el) {
  const floats = (each) => isElement(each) && (roleAttribute(each) === "tooltip" || /absolute|fixed/.test(getComputedStyle(each).position));
  for (const { type, target, addedNodes } of changes) {
    for (const node of type === "childList" ? addedNodes : [target]) {
      const floater = node.isConnected && ((isElement(node) && type === "childList" && !floats(node) && findInside(node, floats)) || findAround(node, floats));
      if (!floater || holds(floater, el) || !floater.checkVisibility() || findInside(floater, isInteractive)) continue;
      const text = textOf(floater) || squeeze(floater.textContent);
      const isFadingOut = type === "attributes" && lastFloated.get(floater) === text;
      if (isFadingOut || text.length > LONGEST_TOOLTIP || !/\p{L}/u.test(text)) continue;
      lastFloated.set(floater, text);
      return text;
    }
  }
  return "";
}

// Lets a framework draw. Most do so within a few microtasks, and the others in a task of their own.
async function letDraw(round) {
  if (round < PROBE_ROUNDS / 2) for (let n = 0; n < 5; n++) await null;
  else await watch.nextTask();
}

async function probeTooltip(el, look) {
  const changes = [];
  const observer = new MutationObserver((records) => changes.push(...records));
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "hidden"] });
  sendHover(el, true);
  let text = "";
  for (let round = 0; round < PROBE_ROUNDS && !text; round++) {
    watch.runHurriedTimers();
    await letDraw(round);
    text = floatedText([...changes, ...observer.takeRecords()], el);
  }
  observer.disconnect();
  probed.set(el, { look, text });
  if (el.isConnected && !el.matches(":hover")) sendHover(el, false);
  for (let round = 0; round < PROBE_ROUNDS / 2; round++) {
    watch.runHurriedTimers();
    await letDraw(round);
  }
  return text;
}

// Probes the controls whose tooltip is not known yet, and returns whether there were any. Where many controls look
// alike, as in the rows of a table, two are probed for all.
async function learnTooltips(controls) {
  const unknown = controls.filter(({ target, purpose }) => purpose.look && knownTooltip(target, purpose.look) === undefined);
  unknown.sort((a, b) => b.target.matches(":hover") - a.target.matches(":hover"));
  const looks = new Set(unknown.map(({ purpose }) => purpose.look));
  for (const look of [...looks].slice(0, MOST_PROBES)) {
    const alike = unknown.filter(({ purpose, target }) => purpose.look === look && target.isConnected).map(({ target }) => target);
    if (alike.length <= MOST_PROBED_ALIKE) {
      for (const el of alike) await probeTooltip(el, look);
      continue;
    }
    const [first, last] = [await probeTooltip(alike[0], look), await probeTooltip(alike.at(-1), look)];
    sharedTooltips.set(look, first === last ? first : "");
    alike.forEach((el) => probed.delete(el));
  }
  return unknown.length > 0;
}
