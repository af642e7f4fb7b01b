// Walks the page in document order, and writes its lines. A context holds what an element inherits from its ancestors.
// A control that is `unlisted` keeps its ref but is not written in the tree.
const REGIONS = new Set(["dialog", "alertdialog", "alert", "status"]);
const LANDMARKS = /^(nav|form|main|aside|header|footer|section|table|ul|ol)$/;
const LONGEST_NAME = 120;

function walk(el, outer, out) {
  const tag = el.localName;
  if (tag === "input" && el.type === "hidden") return outer.page.hidden.push([el.name, el.value]);
  if (SKIPPED.has(tag)) return;
  const style = getComputedStyle(el);
  if (style.display === "none") return;
  if (el.shadowRoot) {
    hoverHosts(el.shadowRoot).forEach((host) => outer.page.hoverHosts.add(host));
    countMutationsIn(el.shadowRoot);
  }

  const context = { ...outer, visible: style.visibility === "visible", covered: isCovered(el, style, outer) };
  const role = roleAttribute(el) || (tag === "dialog" ? "dialog" : "");
  const isBlock = tag === "br" || !isInline(style) || context.covered !== outer.covered;
  const isRegion = REGIONS.has(role) && context.visible && shownText(el);
  const isSpaced = style.display.startsWith("inline-");
  const separate = (isJoined) => {
    if ((isBlock || isSpaced) && !isJoined()) return isBlock ? out.endLine() : out.say(APART);
  };

  separate(() => (tag === "dd" && el.previousElementSibling?.localName === "dt") || areOneNumber(el.previousElementSibling, el));
  out.covered = context.covered;
  if (isRegion) out.mark(role, givenName(el));
  if (/^h[1-6]$/.test(tag) || role === "heading") out.mark("heading");

  readElement(el, style, context, out);

  if (isRegion && role.endsWith("dialog")) {
    out.endLine();
    out.mark("end of dialog");
  }
  if (tag === "dt" && el.nextElementSibling?.localName === "dd") out.say(": ");
  else separate(() => areOneNumber(el, el.nextElementSibling));
  out.covered = outer.covered;
}

// Writes an element as a control, a frame or plain content. `context` still describes the parent's cursor and list,
// whereas `inner` is passed to the children.
function readElement(el, style, context, out) {
  const inner = { ...context, cursor: style.cursor, inList: false, sorted: false };
  if (!context.visible) return readContent(el, style, inner, out);

  const role = roleOf(el);
  const wasControl = !context.inFormerLeaf && (role || wasClickable(el, style, context.cursor === "pointer"));
  const former = wasControl ? formerControl(el, role ?? "clickable") : null;
  if (former?.isLeaf) inner.inFormerLeaf = true;
  const formerName = former?.name ?? "";
  if (role) return readControl(el, style, { ...describe(el, role, context.page), formerName }, inner, out);

  const keyField = context.page.keyFields.get(el);
  if (keyField) return out.add({ ...describeEditor(el, keyField, context.page), formerName: formerControl(keyField, "textbox").name });
  if (el.localName === "label" && el.control) return readLabel(el, style, inner, out);
  if (el.matches("iframe,frame")) return out.add({ frame: el, text: el.title });

  const { own, delegated } = context.muted || el === document.body ? { own: [], delegated: [] } : gesturesOf(el, style, context);
  inner.delegated = delegated;
  inner.inList = delegated.length > 0 && isList(el);
  inner.sorted = sortsChildren(el);
  if (own.includes("draggable") && parentOf(el).className) context.page.columns.add(parentOf(el).className);
  const opens = !context.muted && !own.includes("click") && opensOnClick(el, context.page);
  // The cells of such a row may show a pointer while the mouse is on it, which makes no control of them.
  if (opens && el.lastElementChild && pointsOnHover(el.lastElementChild, context.page)) inner.cursor = "pointer";
  if (own.length) return readClickable(el, style, { gestures: opens ? [...own, "click"] : own, formerName }, inner, out);
  if (opens) return readOpeningItem(el, style, formerName, inner, out);
  if (formerName) out.add({ role: "clickable", name: "", states: [], target: el, formerName, unlisted: true });
  const isArea = takesDrops(el) || context.page.columns.has(el.className);
  if (isArea && !(el.localName === "tbody" && el.childElementCount)) out.add(dropArea(el));
  readPicture(el, out);
  readContent(el, style, inner, out);
}

function readControl(el, style, control, context, out) {
  const isLeaf = isField(el) || el.isContentEditable || !findInside(el, isInteractive);
  const text = isField(el) || hasValue(control.role) ? "" : shownText(el);
  const saysItsText = says(control.name, text);
  const isEmptyLink = control.role === "link" && !text && (!control.name || control.guessed) && !el.offsetWidth;
  // A component may keep its value in a second, invisible field.
  const isShadowField = el.localName === "input" && hasValue(control.role) && el.ariaHidden === "true" && style.opacity === "0";
  if (isEmptyLink || isShadowField) control.unlisted = true;
  if (context.page.hoverHosts.has(el)) control.states.push("hover");
  if (el.getAttribute("draggable") === "true") control.states.push("draggable");
  if (control.states.includes("draggable")) context.page.hasDraggable = true;
  out.add(control);
  if (isLeaf) {
    if (text === `~~${control.name}~~`) control.states.push("struck");
    else if (!saysItsText) control.text = text;
    return;
  }
  // The control's content is read too, so a long name would say everything twice.
  control.nameless = control.name.length > LONGEST_NAME;
  const muted = hasValue(control.role) ? Boolean(control.value?.[0]) : saysItsText && !control.nameless;
  readContent(el, style, { ...context, muted: context.muted || muted, delegated: [] }, out);
}

// Writes a label. Its text is left out when it is already the name of its control.
function readLabel(el, style, context, out) {
  const field = el.control;
  const isRestyled = !isShown(field) && /checkbox|radio|file/.test(field.type);
  if (isRestyled) {
    const role = roleOf(field);
    out.add({ ...describe(field, role, context.page, el), formerName: formerControl(field, role).name });
  }
  const isNamed = (isRestyled || isShown(field)) && says(nameOf(field, roleOf(field)), shownText(el));
  readContent(el, style, { ...context, muted: context.muted || isNamed }, out);
}

// Writes an element that has no role but responds to the mouse. How it is named and listed depends on its content.
function readClickable(el, style, { gestures, formerName }, context, out) {
  const states = [...statesOf(el), ...gestures.filter((gesture) => gesture !== "click")];
  const control = { role: "clickable", name: givenName(el), states, target: el, formerName };
  if (gestures.includes("draggable")) context.page.hasDraggable = true;
  const cells = cellsOf(el, style, context);
  if (cells.length) return readClickableRow(readRow(el, cells, context), control, gestures, out);

  out.add(control);
  const [place, node] = [out.place(), out.node];
  readContent(el, style, context, out);
  const content = out.since(place);
  const controls = content.filter(isListed);
  const words = content.filter((piece) => typeof piece === "string" && piece.trim());
  const hasStructure = content.some((piece) => piece.frame || piece.mark === "cell" || piece.mark === "undrawn");
  const keepOnlyControls = () => {
    out.backTo(place, node);
    content.filter((piece) => piece.target).forEach((piece) => out.add(piece));
  };
  if (controls.length || hasStructure) {
    // An element that only wraps one control is not listed, since that control stands for it.
    control.unlisted = controls.length === 1 && !words.length && !control.name && !gestures.includes("draggable");
    if (control.unlisted && gestures.includes("hover")) controls[0].states.push("hover");
    const ownText = squeeze(withGapsSpelt(words.join(" ")));
    const isPlain = content.every((piece) => typeof piece === "string" || piece.target);
    if (!control.name && words.length === 1 && isPlain && ownText.length <= LONGEST_NAME) {
      control.name = ownText;
      return keepOnlyControls();
    }
    control.nameless = !control.name;
    control.name ||= squeeze(words[0]).slice(0, LONGEST_NAME);
    return;
  }
  keepOnlyControls();
  const text = shownText(el);
  if (control.name && !control.name.includes(text)) control.text = text;
  control.name ||= text || nameOf(el, "clickable");
  control.guessed = !control.name;
  control.name ||= context.page.backdrop && fillsWindow(el) ? "outside the dialog" : fallbackName(el);
  // A blank element that takes no click is a scroll bar or the edge of a column.
  control.unlisted = control.guessed && !gestures.includes("click") && !iconIn(el);
}

// Writes a row, a list item or a card that opens on a click, apart from the controls that it holds.
function readOpeningItem(el, style, formerName, context, out) {
  const control = { role: "clickable", name: givenName(el), states: statesOf(el), target: el, formerName, isNew: true };
  const cells = cellsOf(el, style, context);
  if (cells.length) {
    const row = readRow(el, cells, context);
    return row.isHeader ? out.addLine(row) : readClickableRow(row, control, ["click"], out);
  }
  out.add(Object.assign(control, { isRow: true, nameless: !control.name }));
  readContent(el, style, context, out);
}

function readClickableRow(row, control, gestures, out) {
  const pieces = piecesOf(row);
  // A right click or a double click on one of the row's own cells reaches the row too.
  const hasCellRef = pieces.some((piece) => isListed(piece) && piece.role === "clickable");
  const isOwn = gestures.some((gesture) => /^(click|draggable|hover)$/.test(gesture));
  control.unlisted = !isOwn && (hasCellRef || row.isHeader);
  control.nameless = !control.name;
  control.name ||= squeeze(pieces.find((piece) => typeof piece === "string" && piece.trim()));
  control.isRow = true;
  out.addLine({ ...row, pieces: [control] });
}

function dropArea(el) {
  const heading = [el.firstElementChild, el.previousElementSibling].find((each) => each?.matches("h1,h2,h3,h4,h5,h6,header,[role=heading]"));
  const ownText = el.childElementCount ? "" : shownText(el);
  const name = givenName(el) || (heading && shownText(heading)) || ownText || el.title || el.id;
  return { role: "area", name, states: [], target: el, formerName: "" };
}

// Writes a substitute for an element that has no text: an image, a progress bar or an element with only a label.
function readPicture(el, out) {
  const role = roleAttribute(el);
  if (el.matches("img,canvas") || role === "img") {
    const name = givenName(el) || el.getAttribute("alt") || el.getAttribute("title");
    if (name || el.clientWidth * el.clientHeight > 10000) out.mark("image", name);
  } else if (el.matches("progress,meter") || role === "progressbar") {
    out.say(` ${givenName(el)} ${el.value ?? el.ariaValueNow ?? "…"}/${el.max ?? el.ariaValueMax ?? 100} `);
  } else if (el.ariaLabel && !role && !el.matches("dialog") && !LANDMARKS.test(el.localName)) {
    if (!textOf(el).includes(squeeze(el.ariaLabel))) out.mark("label", el.ariaLabel);
  }
}

// Writes what is inside an element: a table's row, a virtual list, or its children.
function readContent(el, style, context, out) {
  if (style.contentVisibility === "hidden") return;
  const cells = cellsOf(el, style, context);
  if (cells.length) return out.addLine(readRow(el, cells, context));
  const list = context.sweeping ? null : virtualList(el);
  if (list) return readVirtualList(list, context, out);
  if (isGrid(el) && el.querySelector("[aria-rowindex]") && !context.sweeping) {
    return joinRows(drawnRows({ root: el }, context)).forEach((line) => out.addLine(line));
  }

  const speaks = context.visible && !context.muted;
  const [opening, closing] = speaks ? textsAround(el, style, out.lastText, memory.mayAddText(el)) : ["", ""];
  if (opening) out.say(opening);
  if (speaks && !el.firstChild && !(opening + closing).trim()) readIconOfNumber(el, out);
  walkChildren(el, context, out);
  if (closing) out.say(closing);

  const scroller = el === document.body ? document.scrollingElement : style.overflowY !== "visible" && el;
  if (!context.sweeping && mayLoadMore(scroller)) {
    context.page.lazyLists.push(scroller);
    out.endLine();
    out.mark("lazy");
  }
}

function walkChildren(el, outer, out) {
  const context = { ...outer, spans: [] };
  const isClosed = el.localName === "details" && !el.open;
  const keepsLines = () => !out.oneLine && getComputedStyle(el).whiteSpaceCollapse !== "collapse";
  for (const node of childrenOf(el)) {
    const child = node.localName === "paraphe-shelf" ? (node.firstChild ?? node) : node;
    if (isClosed && child.localName !== "summary") continue;
    if (isElement(child)) walk(child, context, out);
    else if (!isText(child) || !context.visible || context.muted) continue;
    else if (child.data.includes("\n") && child.data.trim() && keepsLines()) sayLines(child, out);
    else out.say(child.data, child);
  }
}

function sayLines(node, out) {
  node.data.split("\n").forEach((line, n) => {
    if (n) out.endLine();
    out.say(line, node);
  });
}

// Writes an icon that stands just before a number, since it may be the number's sign or currency.
function readIconOfNumber(el, out) {
  const words = /^\s*\d/.test(el.nextSibling?.textContent ?? "") && el.matches("i,span") && iconAsWords(el);
  if (words) out.mark("icon", words);
}
