// Follows one entry of text in a field: what the field and the others held before, and what they hold after.
const KEY_EVENTS = ["keydown", "keypress", "keyup", "beforeinput"];
const ENTRY_WAIT = { limit: 6000, patience: 5000 };
const MOST_NEW_LINES = 20;
let entry = null;
let stopGuardingKeys = () => {};

const isTextField = (el) => Boolean(el?.matches("textarea,input")) && /^(text|textarea|password|search|url|tel|email)$/.test(el.type);
const textIn = (el) => (editorOf(el) ? wholeText(el) : el.isContentEditable ? editableText(el) : String(el.value ?? el.innerText));
const isHeardAround = (el, types) => [window, document, ...ancestorsOf(el), document.body].some((each) => each && types.some((type) => listensFor(each, type)));
const hears = (el, ...types) => types.some((type) => listensFor(el, type) || handlersOf(el).some((name) => name.toLowerCase() === `on${type}`));
const hearsLeaving = (el) => !isRoot(el) && hears(el, "blur", "focusout");
// A field that listens for inputs learns of an inserted text, unless it also handles the characters themselves.
const needsKeys = (el) => hears(el, "keypress") || (hears(el, ...KEY_EVENTS) && !hears(el, "input") && !handlersOf(el).includes("onChange"));

const buttonsOf = (form) => [...Reflect.get(HTMLFormElement.prototype, "elements", form)].filter((el) => roleOf(el) === "button");

function valueOf(field) {
  if (field.localName === "select") return [...field.selectedOptions].map((option) => squeeze(option.label)).join(", ");
  if (/^(checkbox|radio)$/.test(field.type)) return field.checked ? "ticked" : "unticked";
  return field.value;
}

function valuesOfFields() {
  const fields = descendantsOf(document.documentElement).filter((el) => isField(el) && roleOf(el) !== "button");
  return new Map(fields.map((field) => [field, valueOf(field)]));
}

// Returns the field that the page has drawn in place of `field`, or `field` itself if it is still there.
function successorOf(field, fields) {
  if (field.isConnected) return field;
  const isTwin = (other) => (field.name ? other.name === field.name : field.id && other.id === field.id);
  const twins = fields.filter((other) => other.type === field.type && isTwin(other));
  return twins.length === 1 ? twins[0] : null;
}

// Focuses a field and starts an entry in it. A field that shows a formatted value may be replaced by another one when it
// gets the focus, and the entry is then in that one.
async function beginEntry(shown) {
  const [focusedBefore, values, earlier] = [focusedElement(), valuesOfFields(), shown.value ?? ""];
  const earlierPopup = popupBeside(shown);
  shown.focus();
  // A mask places its caret a moment after the focus, which would undo the selection.
  if (!isShown(shown) || hears(shown, "focus", "focusin", ...KEY_EVENTS)) await watch.quiet({ ...ENTRY_WAIT, hasty: true });
  const focused = focusedElement();
  const isSuccessor = focused !== focusedBefore && focused?.matches("input,textarea") && isShown(focused);
  const field = isSuccessor && !isShown(shown) ? focused : shown;
  entry = { field, shown, values, nextRef: memory.nextRef, requestCount: watch.requestCount, earlierPopup, wasFocused: focusedBefore === shown };
  entry.isWatched = isHeardAround(field, [...KEY_EVENTS, "input", "change", "blur", "focusout"]);
  if (entry.isWatched) entry.lines = new Set(visibleLines());
  const isSelected = isTextField(field) && field === focused && !field.readOnly;
  if (isSelected) field.select();
  if (isField(field) && !editorOf(field)) guardKeys();
  return {
    isSelected,
    isOneLine: isSelected && field.localName === "input",
    needsKeys: needsKeys(field),
    mayNeedEnter: field.form ? hears(field, "keydown", "keyup") || !buttonsOf(field.form).length : isHeardAround(field, KEY_EVENTS),
    isSent: Boolean(field.name || shown.name),
    earlier: String(earlier),
    language: findAround(field, (el) => el.lang)?.lang ?? "",
    placeholder: shown.placeholder ?? "",
  };
}

// Cancels the keys that would go elsewhere, since a field may pass the focus on before the whole text is typed.
function guardKeys() {
  stopGuardingKeys();
  const check = (event) => {
    const target = event.composedPath()[0];
    if (!entry.field.isConnected && isTextField(target)) entry.field = target; // The page drew the field again.
    if (!event.isTrusted || target === entry.field || event.type === "keyup") return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  KEY_EVENTS.forEach((type) => addEventListener(type, check, true));
  stopGuardingKeys = () => KEY_EVENTS.forEach((type) => removeEventListener(type, check, true));
}

// Lets the page answer a key, since a mask may move its caret a moment later. Returns the text of the entry's field before
// its caret and after it, or null if the field can take no more keys.
async function afterKey() {
  await watch.betweenKeys();
  const field = focusedElement();
  if (!entry || (field !== entry.field && entry.field.isConnected)) return null;
  const { value = "", selectionStart } = field;
  return [value.slice(0, selectionStart ?? value.length), value.slice(selectionStart ?? value.length)].map((text) => text.toWellFormed());
}

// Returns what the entry's field holds now, and the other fields that have changed or that may be its hidden copy.
function readEntry() {
  const now = valuesOfFields();
  const fields = [...now.keys()];
  const own = [entry.field, entry.shown].map((el) => successorOf(el, fields));
  const field = own.find((el) => el && isShown(el));
  const others = [...entry.values].flatMap(([earlier, before]) => {
    const other = successorOf(earlier, fields);
    if (!other || own.includes(other)) return [];
    const [after, isHidden] = [now.get(other), other.type === "hidden" || !isShown(other)];
    const mayBeCopy = isHidden && other.name && other.form === field?.form;
    if (before === after && !mayBeCopy) return [];
    const name = (!isHidden && nameOf(other, roleOf(other))) || other.name || other.id;
    return other.type === "password" ? { name, isHidden } : { name, isHidden, before, after };
  });
  const form = field?.form;
  return {
    held: field ? textIn(field) : null,
    others,
    isSentAsItIs: Boolean(form) && !isHeardAround(field, ["submit", "formdata"]) && !buttonsOf(form).some((el) => listensFor(el, "click")),
    isInvalid: field?.ariaInvalid === "true",
    hasSentRequest: watch.requestCount > entry.requestCount,
    newLines: entry.isWatched ? visibleLines().filter((line) => !entry.lines.has(line)).slice(0, MOST_NEW_LINES) : [],
  };
}

// Waits for the page to answer the typing, and returns the entry's state with whether the field must keep the focus.
async function afterTyping({ text, hasKeys }) {
  stopGuardingKeys();
  if (!entry) return null;
  // Inserting text sends no key event, and older widgets listen for nothing else.
  if (!hasKeys) sendKey(entry.field, { key: "Unidentified", composed: true });
  if (entry.isWatched) await watch.quiet(ENTRY_WAIT);
  const { field } = entry;
  const state = readEntry();
  // A field that completes the text selects what it added, so that the next key replaces it.
  const isCompleted = field.selectionStart === text.length && field.selectionEnd > text.length;
  if (isCompleted) state.held = state.held?.slice(0, text.length);
  return { ...state, needsFocus: isCompleted || temporaryFields.has(entry.shown) || offersChoices(text, state.newLines), hasCalendar: isCalendar(popupBeside(field)) };
}

// Takes the focus from the entry's field, and returns the entry's state once the page has answered. `next` is the control
// of the action that follows, if there is one.
async function leaveEntry(next) {
  if (!entry) return null;
  const { field } = entry;
  // A calendar stays open on a mere loss of focus, and reads the text only as it closes.
  if (entry.isWatched && !next && popupBeside(field)) sendKey(field, { key: "Tab", code: "Tab", keyCode: 9, which: 9, composed: true });
  next?.focus({ preventScroll: true });
  if (field === focusedElement()) parkFocus(field);
  if (entry.isWatched) await watch.quiet({ ...ENTRY_WAIT, hasty: Boolean(next) });
  // A widget of several parts may read its text only when the focus leaves them all.
  const isInWidget = entry.parkedOn === focusedElement() && ancestorsOf(entry.parkedOn).some((el) => el.localName !== "form" && hears(el, "focusout") && !isRoot(el));
  return { ...readEntry(), needsFocus: isInWidget };
}
