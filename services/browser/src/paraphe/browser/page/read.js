// Reads one frame into lines of pieces: a text, a control, a mark, or a child frame.
// Nothing here is trusted: render.py escapes every piece.
(nextRef) => {
  const memory = (window[Symbol.for("paraphe.refs")] ??= { known: new WeakMap() });
  memory.elements = new Map();
  memory.frames = [];

  const INPUT_ROLES = {
    button: "button", submit: "button", reset: "button", image: "button", file: "button",
    checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
  };
  const TAG_ROLES = { button: "button", summary: "button", textarea: "textbox" };
  const CONTROLS = new Set(["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "menuitemcheckbox",
    "menuitemradio", "option", "combobox", "textbox", "searchbox", "slider", "spinbutton", "treeitem"]);
  const NESTED = "a[href],button,input,select,textarea,iframe,table,[role],[onclick],[contenteditable]";
  const REGIONS = new Set(["dialog", "alertdialog", "alert", "status"]);
  const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
  const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "datalist"]);

  const lines = [];
  const hidden = [];
  const passwords = [];
  let line = [];
  let inRow = 0;

  const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const say = (text) => (typeof line.at(-1) === "string" ? (line[line.length - 1] += text) : line.push(text));
  const mark = (name, text) => line.push({ mark: name, text });
  const endLine = () => {
    if (inRow) return say(" ");
    if (line.some((piece) => typeof piece !== "string" || piece.trim())) lines.push(line);
    line = [];
  };
  const shown = (el) => el.checkVisibility({ visibilityProperty: true });
  const textOf = (el) => squeeze(el.innerText ?? el.textContent);
  const childrenOf = (el) => {
    const slotted = el.localName === "slot" ? el.assignedNodes() : [];
    return slotted.length ? slotted : (el.shadowRoot ?? el).childNodes;
  };

  function labelText(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("select,textarea,script,style") || !shown(node)) return "";
    return [...node.childNodes].map(labelText).join("");
  }

  function givenName(el) {
    const ids = el.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const pointed = ids.map((id) => el.getRootNode().getElementById(id)?.textContent ?? "").join(" ");
    return squeeze(pointed) || squeeze(el.getAttribute("aria-label"));
  }

  // What an icon or an unlabelled field offers in place of a name.
  function fallbackName(el) {
    const inner = el.querySelector("[alt]:not([alt='']),[aria-label],[title],svg title");
    const icon = el.querySelector("i[class],span[class],svg[class],img[src],use");
    return squeeze(
      el.getAttribute("title") || el.getAttribute("placeholder") || el.getAttribute("alt") ||
      (inner && (inner.getAttribute("alt") || inner.ariaLabel || inner.getAttribute("title") || inner.textContent)) ||
      (icon && `icon ${icon.getAttribute("class") ?? (icon.getAttribute("href") ?? icon.getAttribute("src") ?? "").split("/").pop().slice(0, 40)}`) ||
      el.getAttribute("name") || el.getAttribute("id") || el.getAttribute("class"),
    );
  }

  function roleOf(el, tag, role, style, inPointer) {
    if (tag === "select") return el.multiple || el.size > 1 ? "listbox" : "combobox";
    if (CONTROLS.has(role)) return role;
    if (tag === "input") return INPUT_ROLES[el.type] ?? "textbox";
    if (tag === "a" && el.hasAttribute("href")) return "link";
    if (Object.hasOwn(TAG_ROLES, tag)) return TAG_ROLES[tag];
    if (el.isContentEditable && !el.parentElement?.isContentEditable) return "textbox";
    if (tag === "body" || (tag === "label" && el.control)) return null;
    const listens = el.onclick || window[Symbol.for("paraphe.watch")]?.clickable.has(el);
    // Frameworks listen on whole containers; only a leaf that listens is a control.
    return (style.cursor === "pointer" && !inPointer) || (listens && !el.querySelector(NESTED)) ? "clickable" : null;
  }

  function describeField(el, control) {
    if (el.localName === "select") {
      control.options = [...el.options].filter((o) => !o.hidden && !o.disabled).map((o) => squeeze(o.label));
      control.value = [...el.selectedOptions].map((o) => squeeze(o.label));
    } else if (el.type === "password") {
      passwords.push([el.getAttribute("name") ?? "", el.value]);
      control.states.push("password", el.value ? "filled" : "empty");
    } else if (el.type === "file") {
      control.states.push("file");
      control.value = [...el.files].map((file) => file.name);
    } else if (el.type === "checkbox" || el.type === "radio") {
      if (el.indeterminate || el.checked) control.states.push(el.indeterminate ? "mixed" : "checked");
    } else if (control.role === "button") {
      control.name ||= el.value || el.type;
    } else {
      if (/date|time|month|week|color/.test(el.type)) control.states.push(el.type);
      control.value = [el.value];
    }
  }

  // `el` is what the control is; `target` is what to click, which differs for a restyled checkbox.
  function addControl(el, role, target = el) {
    const field = el.matches("input,select,textarea");
    const valued = !field && /textbox|searchbox|combobox|slider|spinbutton/.test(role);
    const container = !field && !(valued && el.isContentEditable) && (el.shadowRoot || el.querySelector(NESTED.replace("[role]", "[role]:not(svg,[role=img],[role=presentation],[role=none])")) || el.localName === "tr");
    const text = field || container ? "" : textOf(el);
    const control = { role, name: givenName(el) || squeeze([...(el.labels ?? [])].map(labelText).join(" ")), states: [] };
    if (field) describeField(el, control);
    else if (valued) control.value = [el.ariaValueText ?? el.ariaValueNow ?? text];
    else if (!control.name) control.name = text;
    else if (!control.name.includes(text)) control.text = text;
    if (!container) control.name ||= fallbackName(el);

    if (el.matches(":disabled") || el.ariaDisabled === "true") control.states.push("disabled");
    if (el.readOnly || el.ariaReadOnly === "true") control.states.push("readonly");
    if (el.ariaInvalid === "true") control.states.push("invalid");
    if (!field && el.ariaChecked && el.ariaChecked !== "false") control.states.push(el.ariaChecked === "true" ? "checked" : "mixed");
    if (el.ariaSelected === "true" || el.ariaPressed === "true") control.states.push("selected");
    const expanded = el.localName === "summary" ? String(el.parentElement.open) : el.ariaExpanded;
    if (expanded) control.states.push(expanded === "true" ? "expanded" : "collapsed");

    // A ref lasts while the element keeps its name: a row that a framework recycles gets a new one.
    let known = memory.known.get(target);
    if (known?.name !== control.name) memory.known.set(target, (known = { ref: nextRef++, name: control.name }));
    memory.elements.set(known.ref, target);
    line.push({ ...control, ref: known.ref });
    return container;
  }

  function walkRow(row, cells, pointer, spans) {
    if (cells.every((cell) => cell.localName === "th" || cell.role === "columnheader" || !cell.firstChild)) mark("header");
    inRow++;
    let column = 0;
    const nextColumn = () => column++ && mark("cell");
    const skipSpanned = () => { for (; spans[column] > 0; nextColumn(), mark("same")) spans[column]--; };
    for (const cell of cells.filter((cell) => getComputedStyle(cell).display !== "none")) {
      skipSpanned();
      for (let n = 0; n < (cell.colSpan ?? 1); n++) {
        spans[column] = (cell.rowSpan ?? 1) - 1;
        nextColumn();
        if (n === 0) walk(cell, pointer);
        if (n === 0 && /scending/.test(cell.ariaSort)) mark(cell.ariaSort);
      }
    }
    skipSpanned();
    inRow--;
  }

  function generated(el, pseudo) {
    const text = /^"(.*)"$/.exec(getComputedStyle(el, pseudo).content)?.[1];
    if (text && /[\p{L}\p{N}]/u.test(text)) say(` ${text} `);
  }

  function walk(el, inPointer, spans = []) {
    const tag = el.localName;
    if (tag === "input" && el.type === "hidden") return hidden.push([el.name, el.value]);
    if (SKIPPED.has(tag)) return;
    const style = getComputedStyle(el);
    if (style.display === "none") return;
    const visible = style.visibility === "visible";
    const role = el.getAttribute("role") ?? (tag === "dialog" ? "dialog" : "");
    const pointer = style.cursor === "pointer";
    const controlRole = visible && roleOf(el, tag, role, style, inPointer);
    const block = tag === "br" || !/^(inline|contents|ruby)/.test(style.display);
    const region = REGIONS.has(role) && textOf(el);
    const joins = tag === "dd" && el.previousElementSibling?.localName === "dt";

    if (block && !joins) endLine();
    else if (style.display.startsWith("inline-")) say(" ");
    if (region) mark(role, givenName(el));
    if (/^h[1-6]$/.test(tag) || role === "heading") mark("heading");

    let descend = style.contentVisibility !== "hidden";
    let labelled = false;
    if (controlRole) descend = addControl(el, controlRole);
    else if (tag === "label" && el.control) {
      const restyled = !shown(el.control) && /checkbox|radio|file/.test(el.control.type);
      if (restyled) addControl(el.control, INPUT_ROLES[el.control.type], el);
      labelled = (restyled || shown(el.control)) && !givenName(el.control);
    } else if (tag === "iframe" || tag === "frame") {
      if (visible) lines.push(line, [{ frame: memory.frames.push(el) - 1, text: el.title }]), (line = []);
      descend = false;
    } else if (tag === "img" || tag === "canvas" || role === "img") {
      const name = givenName(el) || el.getAttribute("alt") || el.getAttribute("title");
      if (visible && (name || el.clientWidth * el.clientHeight > 10000)) mark("image", name);
    } else if (tag === "progress" || tag === "meter" || role === "progressbar") {
      say(` ${givenName(el)} ${el.value ?? el.ariaValueNow ?? "…"}/${el.max ?? el.ariaValueMax ?? 100} `);
    } else if (visible && !region && el.ariaLabel && !role && !/^(nav|form|main|aside|header|footer|section|table|ul|ol)$/.test(tag)) {
      if (!textOf(el).includes(squeeze(el.ariaLabel))) mark("label", el.ariaLabel);
    }

    if (descend) {
      const isRow = (tag === "tr" && !el.querySelector("table")) || role === "row";
      const cells = isRow ? [...el.children] : [];
      if (cells.length && cells.every((cell) => cell.matches("td,th") || CELLS.has(cell.role))) {
        walkRow(el, cells, pointer, spans);
      } else {
        const empty = visible && !el.firstChild;
        if (empty) generated(el, "::before"), generated(el, "::after");
        const closed = tag === "details" && !el.open;
        const rowSpans = [];
        for (const child of childrenOf(el)) {
          if (closed && child.localName !== "summary") continue;
          if (child.nodeType === Node.TEXT_NODE) visible && !labelled && say(child.data);
          else if (child.nodeType !== Node.ELEMENT_NODE) continue;
          else if (!labelled || child.matches(NESTED) || child.querySelector(NESTED)) walk(child, pointer, rowSpans);
        }
      }
    }
    if (region && role.endsWith("dialog")) endLine(), mark("end of dialog");
    if (tag === "dt" && el.nextElementSibling?.localName === "dd") say(": ");
    else if (block) endLine();
    else if (style.display.startsWith("inline-")) say(" ");
  }

  const modal = [...document.querySelectorAll("dialog:modal")].at(-1);
  const root = modal ?? document.body ?? document.documentElement;
  if (root) walk(root, false);
  endLine();
  if (modal) lines.push([{ mark: "the page behind is inactive until this dialog closes" }]);
  return JSON.stringify({ title: document.title, lines, hidden, passwords, nextRef }, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value);
}
