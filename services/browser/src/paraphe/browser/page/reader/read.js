// Defines the commands that Python calls in a frame. Nothing that they return is trusted: render.py escapes every
// piece.
const memory = (window[Symbol.for("paraphe.refs")] = {
  known: new WeakMap(), elements: new Map(), frames: [], calls: 0, nextRef: 0, mayAddText: () => true, itemNumbers: new Map(),
});
// Returns JSON in which each lone surrogate (half of an emoji) is replaced, since it could not be sent on as UTF-8.
function toJson(value) {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? json.replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f][0-9a-f]{2}/g, "$1\ufffd") : json;
}

function walkPage() {
  countMutationsIn(document);
  Object.assign(memory, { mayAddText: textAdders(), itemNumbers: new Map() });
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
    mutations: mutationsSoFar(),
  };
  const out = new Lines();
  if (root) walk(root, { page, covered: Boolean(page.backdrop), delegated: [], spans: [] }, out);
  const lines = withoutCovered(out.finish(), page);
  if (modal) lines.push({ pieces: [{ mark: BEHIND_DIALOG }] });
  return { page, lines };
}

// Returns the pieces of each line, in which each control has its final name, its place and its record.
function describeAll(lines) {
  const explain = explainer(lines);
  const controls = new Map(lines.flatMap(controlsOn).map((piece) => [piece, explain(piece)]));
  const recordOf = recordFinder(lines, controls);
  const described = (control, n) => Object.assign(control, { record: recordOf(control, n) });
  return lines.map((line, n) => piecesOf(line).map((piece) => (piece.target ? described(controls.get(piece), n) : piece)));
}

// Returns the pieces of each line as Python gets them. `refOf` numbers a control, and `frameOf` a frame.
function publish({ page, lines }, refOf, frameOf) {
  const isWanted = (piece) => (piece.unlisted ? piece.formerName : piece.role !== "area" || page.hasDraggable);
  const published = (piece) => {
    if (piece.frame) return frameOf(piece);
    if (!piece.target) return typeof piece === "string" ? withGapsSpelt(piece) : piece;
    const ref = refOf(piece);
    return Object.assign(piece, { ref, swept: piece.spot && true, target: undefined, spot: undefined, record: undefined, rowTexts: undefined });
  };
  const described = describeAll(lines);
  const controls = described.flat().filter((piece) => piece.target);
  markRepeats(controls);
  markListsBehindWidgets(controls);
  return described.map((pieces) => pieces.filter(isWanted).map(published));
}

// Reads a walk of the frame, and gives a ref to each control that has none, counting from `nextRef`.
function read(walked, nextRef) {
  const { page } = walked;
  const [earlier, appeared] = [memory.page && memory.elements, []];
  Object.assign(memory, { page, elements: new Map(), frames: [] });

  const refOf = (control) => {
    if (control.spot) {
      control.spot.ref ??= nextRef++;
      spots.set(control.spot.ref, control.spot);
      return control.spot.ref;
    }
    // A ref lasts while the element keeps its name and its record: a row that a framework recycles gets a new one.
    const { target, name, record } = control;
    let known = memory.known.get(target);
    const identity = control.identity ?? name;
    if (earlier && !earlier.has(known?.ref)) appeared.push(target);
    if (known?.identity !== identity || lostName(known.record, record)) {
      known = { ref: nextRef++, identity };
      memory.known.set(target, known);
    }
    Object.assign(known, { name, record, address: addressOf(target), checkedAt: page.mutations });
    memory.elements.set(known.ref, target);
    return known.ref;
  };
  const published = publish(walked, refOf, (piece) => ({ frame: memory.frames.push(piece.frame) - 1, text: piece.text }));
  memory.nextRef = nextRef;
  noteTemporaryFields(appeared, page.focused);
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

function begin() {
  watch?.begin();
  takeMiss();
  stopGuardingKeys();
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
  async read({ wait, nextRef, swept, sentAt }) {
    // A held write cancels Python's call but not this function, which must then leave the reading to the next call.
    const call = ++memory.calls;
    // A call that was sent during a navigation runs in the new page, before Python knows what that page is loading.
    if (call === 1 && watch?.startedAt > sentAt) throw new Error("This call was meant for the previous page.");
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
    const hasChanged = () => (spots.has(ref) ? "" : rewrittenText(el));
    const rewritten = hasChanged();
    if (rewritten) return toJson({ rewritten });
    return toJson({
      ...controlFacts(el, readForm),
      ...(withAim ? aim(el, hasChanged) : {}),
      choices: el.localName === "select" ? choicesOf(el) : null,
      editor: Boolean(editorOf(el)),
      rich: el.isContentEditable,
      endsEntry: endsEntry(el, ref),
    });
  },
  element: (ref) => memory.elements.get(ref) ?? null,
  clickTarget: (ref) => clickTarget(memory.elements.get(ref)),
  beginEntry: async (ref) => toJson(await beginEntry(memory.elements.get(ref))),
  field: () => entry.field,
  afterKey,
  afterTyping: async (typed) => toJson(await afterTyping(typed)),
  leaveEntry: async (nextRef) => toJson(await leaveEntry(memory.elements.get(nextRef))),
  resumeEntry,
  choose: ({ ref, name }) => choose(memory.elements.get(ref), name),
  chosenIn: (ref) => chosenIn(memory.elements.get(ref)),
  nameOfOption: (option) => namesOfOptions(option.closest("select")).get(option),
  learnTooltips: () => learnTooltips(notePurposes(walkPage().lines)),
  // Returns the page's lines, and the DOM element of each listed control, at the index that is its ref.
  survey() {
    const targets = [];
    const lines = publish(walkPage(), (control) => targets.push(control.unlisted ? null : control.target) - 1, () => "");
    return { lines, targets };
  },
  frameIndex: (el) => memory.frames.indexOf(el),
  textIn: (ref) => textIn(memory.elements.get(ref)).toWellFormed(),
  // Returns the state of a box, or null if it has gone. After a click, a page may tick the box or untick it a moment later.
  async tickOf({ ref, wasClicked }) {
    const el = memory.elements.get(ref);
    const box = el?.control ?? el;
    if (box && wasClicked && isHeardAround(box, ["click", "input", "change"])) await COMMANDS.settle({ limit: 1000, patience: 1000 });
    return box?.isConnected ? tickOf(box) : null;
  },
  pasteOver: (text) => pasteOver(entry.field, text),
  selectPart: (part) => selectPart(entry.field, part),
  gripOf: (ref) => gripOf(memory.elements.get(ref)),
};
