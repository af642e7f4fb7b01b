// Remembers which record each control was shown for. A page may keep its elements and rewrite their texts, so that the
// same button then acts on another record.
const ADDRESSING_ATTRIBUTES = ["href", "formaction", "value"];
const LINES_ABOVE_BUTTON = 6;
const READINGS_OF_A_RETRY = 2;
let mutations = 0;
const mutationCounter = new MutationObserver(() => mutations++);
const countMutationsIn = (root) => mutationCounter.observe(root, { subtree: true, childList: true, characterData: true });
const mutationsSoFar = () => (mutations += mutationCounter.takeRecords().length);

// Returns a name or a title without what changes by itself: a count in brackets, a clock and ornaments.
const steadyPart = (text) => squeeze((text ?? "").replace(/\(\d+ ?\p{L}{0,3}\)|\d+(:\d\d)+|[^\p{L}\p{M}\p{N}\p{Sc}−-]/gu, " "));
const isReference = (word) => kindOfText(word) === 0;
const referencesIn = (texts) => texts.flatMap((text) => (/\d/.test(text) ? text.split(/[\s,;:()]+/).filter(isReference) : []));
const textsOn = (line) => (line ? piecesOf(line).filter((piece) => typeof piece === "string").map(squeeze).filter(Boolean) : []);

// Returns whether a text has only gone on counting, as "3 min ago", "12:05" and "40 %" do. An id or an amount does not.
function hasTicked(before, after) {
  const shapeOf = (text) => text.replace(/\d+/g, "0");
  return shapeOf(before) === shapeOf(after) && /[\p{L}:%]/u.test(before) && !/\p{Sc}|\d[.,]\d\d/u.test(before);
}

const contentOf = (el) => (isField(el) ? el.value : squeeze(el.textContent + (el.localName === "dt" ? el.nextElementSibling?.textContent : "")));

// Returns the elements that may tell a button's record where no row's text does, each with its content: the fields of the
// button's line if it has namesakes, or else the lines above it.
function cluesOf(lines, n, hasNamesakes) {
  const elementOf = ({ node, cells }) => node && !cells && isText(node) && node.parentElement;
  const elements = hasNamesakes
    ? controlsOn(lines[n]).map(({ target }) => target).filter(isTextField)
    : lines.slice(Math.max(0, n - LINES_ABOVE_BUTTON), n + 1).map(elementOf).filter((el) => el && el.childElementCount < 4 && el !== document.body);
  return elements.filter((el) => el.type !== "password").map((el) => [el, contentOf(el)]).filter(([, text]) => text && text.length <= LONGEST_CARD);
}

// Returns what the element's own markup says of its record, such as a link's address or the value of a box to tick.
function addressOf(el) {
  return isField(el) && !isBox(roleOf(el)) ? "" : ADDRESSING_ATTRIBUTES.map((name) => el.getAttribute(name)).join(" ");
}

// Returns a function that gives the record of a control of these lines: the `texts` that stand beside it, the `key`
// among them that names it best, and the `references` that they hold. `controls` maps each piece to its description.
function recordFinder(lines, controls) {
  const namesakes = tally([...controls.values()].map(({ role, name }) => `${role} ${name}`));
  const rows = new Set([...controls.values()].map(({ rowTexts }) => rowTexts).filter(Boolean));
  const rowsWith = tally([...rows].flatMap((texts) => [...new Set(texts)]));
  // A text with a digit in it may be a clock or a count, so a name is preferred to it.
  const keyOf = ({ rowNames, rowTexts }) => {
    const names = rowNames.filter((text) => rowTexts.includes(text));
    return names.find((text) => rowsWith.get(text) === 1 && (isReference(text) || !/\d/.test(text))) ?? names[0];
  };
  const ofRows = new Map();
  const textsOf = (control, n, hasNamesakes) => {
    const { rowTexts } = control;
    // The block around a field looks like a card, but its texts are only the field's help and errors.
    const isLoneField = !hasNamesakes && !lines[n].cells && hasValue(control.role);
    if (rowTexts?.length && !isLoneField) {
      if (!ofRows.has(rowTexts)) ofRows.set(rowTexts, { texts: rowTexts, key: keyOf(control), references: referencesIn(rowTexts) });
      return ofRows.get(rowTexts);
    }
    const texts = lines[n].cells ? [] : ([textsOn(lines[n]), textsOn(lines[n - 1])].find((each) => each.length) ?? []);
    const key = hasNamesakes && !hasValue(control.role) ? texts.map(steadyPart).join(" ") : "";
    return { texts: key ? [key] : [], key, references: referencesIn([...texts, control.section ?? ""]), title: control.section };
  };
  return (control, n) => {
    const hasNamesakes = namesakes.get(`${control.role} ${control.name}`) > 1;
    const record = textsOf(control, n, hasNamesakes);
    return control.role === "button" ? { ...record, clues: cluesOf(lines, n, hasNamesakes) } : record;
  };
}

// Returns the text that named the record when it was `shown` and that it has lost `now`, or "" if it is the same record.
function lostName(shown, now) {
  if (shown.key && !now.texts.includes(shown.key)) return shown.key;
  return shown.references.find((reference) => !now.references.includes(reference)) ?? "";
}

// Returns a text of the record that has changed in a way which may mean another record of the same name, or "".
function doubtfulChange(shown, now) {
  if (steadyPart(shown.title) !== steadyPart(now.title)) return shown.title ?? "";
  const lost = shown.texts.filter((text) => !now.texts.includes(text));
  const isClock = (text) => text !== shown.texts[0] && now.texts.some((other) => hasTicked(text, other));
  return lost.find((text) => !isClock(text)) ?? "";
}

function changedClue({ clues = [] }) {
  const hasChanged = ([el, text]) => el.isConnected && el !== entry?.field && contentOf(el) !== text && !hasTicked(text, contentOf(el));
  return clues.find(hasChanged)?.[1].slice(0, LONGEST_ROW_NAME) ?? "";
}

// Returns a text that the control was shown with and that the page has since rewritten. Returns "" if the control still
// stands for the same thing.
function rewrittenText(el) {
  const shown = memory.known.get(el);
  if (!shown) return "";
  if (shown.address !== addressOf(el)) return shown.record.key || shown.name;
  const now = shown.checkedAt !== mutationsSoFar() && describeAll(walkPage().lines).flat().find((piece) => piece.target === el && !piece.unlisted);
  const isRenamed = now && !now.guessed && !now.isRow && !editorOf(el) && steadyPart(now.name) !== steadyPart(shown.name);
  const lost = now && (lostName(shown.record, now.record) || (isRenamed && shown.name));
  // A row that changes all the time must stay within reach, so a doubt does not stop the try that follows it.
  const wasJustDoubted = memory.calls - shown.doubtedAt <= READINGS_OF_A_RETRY;
  const doubt = !wasJustDoubted && ((now && doubtfulChange(shown.record, now.record)) || changedClue(shown.record));
  if (doubt) shown.doubtedAt = memory.calls;
  else if (!lost) shown.checkedAt = mutations;
  return lost || doubt || "";
}
