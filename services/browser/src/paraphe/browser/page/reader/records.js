// Remembers which record each control was shown for. A page may keep its elements and rewrite their texts, so that the
// same button then acts on another record.
const ADDRESSING_ATTRIBUTES = ["href", "formaction", "value"];
let mutations = 0;
const mutationCounter = new MutationObserver(() => mutations++);
const countMutationsIn = (root) => mutationCounter.observe(root, { subtree: true, childList: true, characterData: true });
const mutationsSoFar = () => (mutations += mutationCounter.takeRecords().length);

// Returns a name or a title without what changes by itself: a count in brackets, a clock and ornaments.
const steadyPart = (text) => squeeze((text ?? "").replace(/\(\d+\)|\d+(:\d\d)+|[^\p{L}\p{M}\p{N}]/gu, " "));
const isReference = (word) => kindOfText(word) === 0;
const referencesIn = (texts) => texts.flatMap((text) => (/\d/.test(text) ? text.split(/[\s,;:()]+/).filter(isReference) : []));
const textsOn = (line) => (line ? piecesOf(line).filter((piece) => typeof piece === "string").map(squeeze).filter(Boolean) : []);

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
  return (control, n) => {
    const { rowTexts } = control;
    const hasNamesakes = namesakes.get(`${control.role} ${control.name}`) > 1;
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
}

// Returns the text that named the record when it was `shown` and that it has lost `now`, or "" if it is the same record.
function lostName(shown, now) {
  if (shown.key && !now.texts.includes(shown.key)) return shown.key;
  return shown.references.find((reference) => !now.references.includes(reference)) ?? "";
}

// Returns a text of the record that has changed, if so much has that it may be another record of the same name.
function doubtfulChange(shown, now) {
  if (steadyPart(shown.title) !== steadyPart(now.title)) return shown.title ?? "";
  const lost = shown.texts.filter((text) => !now.texts.includes(text));
  return lost.length > 1 ? lost[0] : (lost.find((text) => /^\d{3,9}$/.test(text)) ?? "");
}

// Returns a text that the control was shown with and that the page has since rewritten. Returns "" if the control still
// stands for the same thing.
function rewrittenText(el) {
  const shown = memory.known.get(el);
  if (!shown) return "";
  if (shown.address !== addressOf(el)) return shown.record.key || shown.name;
  if (shown.checkedAt === mutationsSoFar()) return "";
  const now = describeAll(walkPage().lines).flat().find((piece) => piece.target === el && !piece.unlisted);
  if (!now) return "";
  const isRenamed = !now.guessed && !now.isRow && !editorOf(el) && steadyPart(now.name) !== steadyPart(shown.name);
  // A row that changes all the time must stay within reach, so a doubt stops only the first try.
  const doubt = shown.wasDoubted ? "" : doubtfulChange(shown.record, now.record);
  const text = lostName(shown.record, now.record) || (isRenamed && shown.name) || doubt;
  shown.wasDoubted ||= Boolean(doubt);
  if (!text) shown.checkedAt = mutations;
  return text;
}
