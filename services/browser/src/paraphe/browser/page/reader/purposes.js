// Names each control by its purpose, where the markup gives it no name that a person would use. The walk's own name is
// kept as `literalName`, because steps in users' files hold it.
const controlsOn = (line) => piecesOf(line).filter((piece) => piece.target);

// Notes on each control what the DOM says of its purpose. A list may redraw its rows, so this follows a walk at once.
function notePurposes(lines) {
  const controls = lines.flatMap(controlsOn);
  for (const control of controls) control.purpose ??= control.unlisted || control.role === "area" || control.isRow ? {} : purposeOf(control);
  return controls;
}

// Returns a control's better `name`, if it has one, and whatever else must change with that name.
function purposeOf(control) {
  const el = control.target.localName === "label" ? (control.target.control ?? control.target) : control.target;
  // Such a widget is often named after what is chosen in it, which changes from one record to the next.
  const standIn = (control.role === "combobox" || (hasValue(control.role) && control.guessed)) && captionOfStandIn(el);
  if (standIn) return { name: standIn.text, group: standIn.group };
  if (givenName(el)) return {};
  if ((isField(el) && control.role !== "button") || hasValue(control.role)) return purposeOfField(el, control);
  const words = control.guessed ? "" : withoutLigatures(control.name, el);
  if (isBox(control.role) && !words) return { name: captionOf(el, control.role)?.text, needsName: true };
  const fields = control.role === "clickable" && !words ? descendantsOf(el).filter(isEntry) : [];
  if (fields.length === 1) return { wraps: fields[0] };
  const caption = /^(button|clickable)$/.test(control.role) && !control.nameless && captionOfPicker(el);
  if (caption) return { name: caption.text, group: caption.group, role: "combobox", value: [wordsIn(el)], text: "" };
  const text = control.text && withoutLigatures(control.text, el);
  if (/[\p{L}\p{N}]/u.test(words) || control.nameless) return { name: words, text: text && says(words, text) ? "" : text };
  return purposeOfIcon(el, control, words);
}

function purposeOfField(el, control) {
  const [label] = el.labels ?? [];
  if (label && !control.guessed) return { name: withoutLigatures(control.name, label) };
  const hasOnlyPlaceholder = !el.title && control.name === squeeze(el.placeholder);
  const hasLegend = control.hints?.some(([kind]) => kind === "under");
  if (hasLegend || !(control.guessed || hasOnlyPlaceholder)) return {};
  const caption = captionOf(el, control.role);
  // A list that shows a text and has no value, such as "Milestone", is named by that text.
  const ownWords = !isField(el) && !control.value?.[0] && childrenOf(el).map(wordsIn).find(Boolean);
  if (control.guessed && ownWords && !caption?.isSure) return { name: ownWords };
  if (control.guessed) return { name: caption?.text, group: caption?.isSure && caption.group, needsName: true };
  const hints = el.value ? control.hints : [["hint", control.name], ...(control.hints ?? [])];
  return caption?.isSure ? { name: caption.text, group: caption.group, hints } : {};
}

// Returns the purpose of a control that shows only an icon or a `symbol`. It has a `look` if a hover may tell more.
function purposeOfIcon(el, control, symbol) {
  if (control.guessed && labelInside(el)) return { isIcon: true };
  const written = writtenTooltip(el);
  const name = written || symbol || iconAsWords(el);
  return { name, isIcon: true, text: "", look: !written && watch && hearsHover(el) && lookOf(el, name || control.name) };
}

// Returns the name that a control takes from its place: a row and its box are named after the row's record, and a field
// after its column.
function nameFromPlace(control, { rowNames = [], column, isHeader }) {
  if (control.isRow) return control.nameless && rowNames[0];
  if (!control.purpose.needsName) return "";
  if (!isBox(control.role)) return column;
  return isHeader ? "all rows" : column || (column === undefined && control.purpose.name) || rowNames[0];
}

// Returns a function that gives a copy of a control of these lines, with its final name and its place.
function explainer(lines) {
  const listed = notePurposes(lines).filter(isListed);
  const places = placesInTables(lines);
  const isDrawnNow = (control) => !control.spot && control.target.isConnected;
  const inCards = placesInCards(listed.filter((control) => !places.has(control) && isDrawnNow(control)));
  const captioned = listed.filter(({ purpose }) => purpose.group && purpose.name);
  const sectionOf = sectionFinder(new Map(captioned.map(({ purpose }) => [purpose.group, purpose.name])));
  const explain = (control) => {
    const { purpose, target } = control;
    const { look, wraps, group, isIcon, needsName, ...changes } = purpose;
    const place = places.get(control) ?? inCards.get(control) ?? {};
    const wrapped = wraps && listed.find((each) => each.target === wraps);
    const better = (wrapped && explain(wrapped).name) || (look && knownTooltip(target, look)) || nameFromPlace(control, place) || purpose.name;
    return {
      ...control,
      ...changes,
      name: better || control.name,
      guessed: control.guessed || needsName,
      literalName: control.isNew ? "" : control.name,
      literalRole: control.role,
      rowNames: place.rowNames,
      rowTexts: place.rowTexts,
      section: isListed(control) && isDrawnNow(control) ? sectionOf(group || target) : "",
      purpose: undefined,
    };
  };
  return explain;
}
