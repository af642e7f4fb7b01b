// Decides whether a field that was typed in may lose the focus, and moves the focus away and back.
const POPUP_GAP = 14;
const MOST_FIELDS_OF_EDITOR = 2;
// These fields appeared in a page that was already there, as the editor of a cell does. Many go away with the focus.
const temporaryFields = new WeakSet();

// Notes which of the fields that have just appeared may be the editor of a value. A dialog's fields stay until it closes.
function noteTemporaryFields(appeared, focused) {
  const fields = appeared.filter((el) => isField(el) && hasValue(roleOf(el)));
  const isInDialog = (el) => findAround(el, (each) => each.localName === "dialog" || /dialog/.test(roleAttribute(each)));
  const hasButton = (el) => el.form && buttonsOf(el.form).length > 0;
  const isEditor = (el) => (hearsLeaving(el) ? el === focused || fields.length <= MOST_FIELDS_OF_EDITOR : el === focused && !hasButton(el));
  fields.filter((el) => isEditor(el) && !isInDialog(el)).forEach((el) => temporaryFields.add(el));
}

// Returns the box that floats just below or above a field, such as a calendar or a list of suggestions, or null.
function popupBeside(field) {
  const { left, width, top, bottom } = field.getBoundingClientRect();
  const floats = (el) => /absolute|fixed/.test(getComputedStyle(el).position) && !holds(el, field);
  const hits = [bottom + POPUP_GAP, top - POPUP_GAP].map((y) => elementAt(left + Math.min(width / 2, 30), y));
  return hits.map((hit) => ancestorsOf(hit).findLast(floats)).find((box) => box && box.localName !== "label" && textOf(box)) ?? null;
}

// Returns whether a popup counts the days of a month. A list of minutes goes on past 31.
const isCalendar = (popup) => Boolean(popup) && /26\s*27\s*28/.test(popup.textContent) && !/31\s*32\s*33/.test(popup.textContent);

// Returns whether the page offers choices for what was typed, which would go away with the focus.
function offersChoices(text, newLines) {
  const { field, earlierPopup } = entry;
  const isDeclared = /combobox|searchbox/.test(roleOf(field)) || /list|both/.test(field.ariaAutoComplete);
  if (!entry.isWatched || !text) return false;
  if (isDeclared && !/dialog|grid/.test(field.ariaHasPopup)) return true;
  const popup = popupBeside(field);
  if (popup && (popup !== earlierPopup || entry.wasFocused)) return !isCalendar(popup);
  const isChoice = ({ target, name }) => !isField(target) && memory.known.get(target)?.name !== name && newLines.includes(name);
  return newLines.length > 0 && walkPage().lines.flatMap(controlsOn).some(isChoice);
}

// Moves the focus from a field to the block that it shares with other controls. An editor or a menu that closes when the
// focus leaves it then stays open, as it does for a person who goes on to its next control.
function parkFocus(field) {
  const isOtherControl = (el) => el !== field && isShown(el) && (isEntry(el) || (roleOf(el) === "button" && /\p{L}/u.test(el.value || el.textContent)));
  const block = ancestorsOf(parentOf(field)).find((el) => findInside(el, isOtherControl));
  if (block && !block.hasAttribute("tabindex")) {
    block.setAttribute("tabindex", "-1");
    block.addEventListener("blur", () => block.removeAttribute("tabindex"), { once: true });
  }
  entry.parkedOn = block;
  block?.focus({ preventScroll: true });
  if (field === focusedElement()) field.blur();
}

// Returns whether acting on `el` means that the entry is over. It does not if `el` may be one of the field's suggestions.
function endsEntry(el, ref) {
  const isOld = Boolean(entry) && ref < entry.nextRef && [entry.field, entry.parkedOn].includes(focusedElement());
  return isOld && (isField(el) || /^(button|link)$/.test(roleOf(el))) && !holds(popupBeside(entry.field), el);
}

// Gives the focus back to the field that was typed in, so that a key pressed next goes to it.
function resumeEntry() {
  const field = entry && [entry.shown, entry.field].find((el) => el.isConnected && isShown(el));
  if (!field || ![document.body, entry.parkedOn].includes(focusedElement())) return;
  field.focus();
}
