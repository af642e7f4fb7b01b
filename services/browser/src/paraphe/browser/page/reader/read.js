// Defines the commands that Python calls in a frame. Nothing that they return is trusted: render.py escapes every
// piece.
const memory = (window[Symbol.for("paraphe.refs")] = { known: new WeakMap(), elements: new Map(), frames: [], calls: 0, nextRef: 0 });
// Returns JSON in which each lone surrogate (half of an emoji) is replaced, since it could not be sent on as UTF-8.
const toJson = (value) => JSON.stringify(value).replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f][0-9a-f]{2}/g, "$1\ufffd");

function walkPage() {
  const modal = [...document.querySelectorAll("dialog:modal")].at(-1);
  const root = modal ?? document.body ?? document.documentElement;
  const editors = [...document.querySelectorAll("textarea")].map((field) => [editorOf(field), field]);
  const page = {
    hidden: [], passwords: [], lists: [], lazyLists: [], editors: [],
    backdrop: modal ? null : findBackdrop(),
    focused: focusedElement(),
    hoverHosts: new Set(hoverHosts(document)),
    pointingSelectors: hoverSelectorsIn(document, "pointing"),
    keyFields: new Map(editors),
    columns: new Set(), // These are the classes of the elements that hold something draggable.
    hasDraggable: false,
  };
  const out = new Lines();
  if (root) walk(root, { page, covered: Boolean(page.backdrop), delegated: [], spans: [] }, out);
  const lines = withoutCovered(out.finish(), page);
  if (modal) lines.push({ pieces: [{ mark: BEHIND_DIALOG }] });
  return { page, lines };
}

// Returns the pieces of each line as Python gets them. `refOf` numbers a control, and `frameOf` a frame.
function publish({ page, lines }, refOf, frameOf) {
  const explain = explainer(lines);
  const isWanted = (piece) => (piece.unlisted ? piece.formerName : piece.role !== "area" || page.hasDraggable);
  const published = (piece) => {
    if (piece.frame) return frameOf(piece);
    if (!piece.target) return piece;
    const control = explain(piece);
    return { ...control, ref: refOf(control), target: undefined, spot: undefined, swept: piece.spot && true };
  };
  return lines.map((line) => piecesOf(line).filter(isWanted).map(published));
}

// Reads a walk of the frame, and gives a ref to each control that has none, counting from `nextRef`.
function read(walked, nextRef) {
  const { page } = walked;
  Object.assign(memory, { page, elements: new Map(), frames: [] });

  const refOf = (control) => {
    if (control.spot) {
      control.spot.ref ??= nextRef++;
      spots.set(control.spot.ref, control.spot);
      return control.spot.ref;
    }
    // A ref lasts while the element keeps its name: a row that a framework recycles gets a new one.
    let known = memory.known.get(control.target);
    const identity = control.identity ?? control.name;
    if (known?.identity !== identity) {
      known = { ref: nextRef++, identity };
      memory.known.set(control.target, known);
    }
    memory.elements.set(known.ref, control.target);
    return known.ref;
  };
  const published = publish(walked, refOf, (piece) => ({ frame: memory.frames.push(piece.frame) - 1, text: piece.text }));
  memory.nextRef = nextRef;
  return {
    title: document.title,
    lines: published,
    hidden: page.hidden,
    passwords: page.passwords,
    unread: page.lists.length + page.lazyLists.length + page.editors.length > 0,
    brief: takeBriefMessages(),
    missed: takeMiss(),
    downloads: watch?.takeDownloads() ?? 0,
    polls: watch?.polls() ?? { open: [], answered: [] },
    nextRef,
  };
}

const isChecked = (el) => (isField(el.control ?? el) ? (el.control ?? el).checked : isTicked(el));

function begin() {
  watch?.begin();
  takeMiss();
}

async function elementOf(ref) {
  const el = spots.has(ref) ? await returnTo(spots.get(ref)) : memory.elements.get(ref);
  if (!el?.isConnected) return null;
  memory.elements.set(ref, el);
  return el;
}

const COMMANDS = {
  begin,
  settle: (wait) => watch?.quiet(wait) ?? true,
  giveUp: () => watch?.giveUp(),
  async read({ wait, nextRef, swept }) {
    // A held write cancels Python's call but not this function, which must then leave the reading to the next call.
    const call = ++memory.calls;
    if (wait && !((await COMMANDS.settle(wait)) && call === memory.calls)) return "null";
    if (!swept) {
      sweeps.clear();
      wholeTexts.clear();
    }
    const walked = walkPage();
    await learnTooltips(notePurposes(walked.lines));
    return call === memory.calls ? toJson(read(walked, Math.max(nextRef, memory.nextRef))) : "null";
  },
  sweep: (limits) => memory.page && sweepPage(memory.page, limits),
  async prepare({ ref, withAim }) {
    begin();
    const el = await elementOf(ref);
    // Scrolling may load rows or move a header, and the control with them.
    if (el && withAim && bringIntoView(el)) await COMMANDS.settle({ ...SCROLL_WAIT, hasty: true });
    if (!el?.isConnected) return "null";
    return toJson({ ...probe(el, readForm), point: withAim ? aim(el) : null, editor: Boolean(editorOf(el)), rich: el.isContentEditable });
  },
  element: (ref) => memory.elements.get(ref) ?? null,
  clickTarget: (ref) => clickTarget(memory.elements.get(ref)),
  // Focuses a field and remembers it. A field that shows a formatted value may be replaced by another one when it gets
  // the focus, and that one is then remembered.
  async focusField(ref) {
    const el = memory.elements.get(ref);
    const before = focusedElement();
    el.focus();
    if (!isShown(el)) await COMMANDS.settle({ limit: 1000, patience: 1000, hasty: true });
    const focused = focusedElement();
    const isSuccessor = focused !== before && focused?.matches("input,textarea") && isShown(focused);
    memory.field = isSuccessor && !isShown(el) ? focused : el;
  },
  field: () => memory.field,
  // Selects the text of an ordinary field, and returns false for any other kind. This avoids making an element handle,
  // for which Playwright would load its own scripts into the page.
  selectPlainText() {
    const el = memory.field;
    const isPlain = el.matches("textarea,input") && /^(text|textarea|password|search|url|tel|email)$/.test(el.type);
    if (!isPlain || el !== focusedElement() || el.readOnly) return false;
    el.select();
    return true;
  },
  // Sends key events to the field. Inserting text sends none, and older widgets listen for nothing else.
  sendKeyEvents() {
    for (const type of ["keydown", "keyup"]) {
      memory.field.dispatchEvent(new KeyboardEvent(type, { key: "Unidentified", bubbles: true, composed: true }));
    }
  },
  typedText: () => COMMANDS.textIn(memory.field),
  choose({ ref, indexes }) {
    const el = memory.elements.get(ref);
    el.focus(); // As a person's click would, this commits the field that was being typed in.
    if (!el.isConnected) return false;
    [...el.options].forEach((option, index) => (option.selected = indexes.includes(index)));
    el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    el.dispatchEvent(new Event("change", { bubbles: true }));
    return true;
  },
  learnTooltips: () => learnTooltips(notePurposes(walkPage().lines)),
  // Returns the page's lines, and the DOM element of each listed control, at the index that is its ref.
  survey() {
    const targets = [];
    const lines = publish(walkPage(), (control) => targets.push(control.unlisted ? null : control.target) - 1, () => "");
    return { lines, targets };
  },
  frameIndex: (el) => memory.frames.indexOf(el),
  refOf: (el) => memory.known.get(el)?.ref,
  textIn: (el) => (editorOf(el) ? wholeText(el) : el.isContentEditable ? editableText(el) : String(el.value ?? el.innerText)),
  isChecked,
  // Returns whether a box has reached the wanted state. A component may tick its box a moment after the click, or
  // replace it.
  async becomesChecked([el, checked]) {
    if (isChecked(el) !== checked) await COMMANDS.settle({ limit: 1000, patience: 1000 });
    return !el.isConnected || isChecked(el) === checked;
  },
  pasteOver: ([el, text]) => pasteOver(el, text),
  selectPart: ([el, part]) => selectPart(el, part),
  gripOf,
};
