// Describes the page around a control: its forms, its heading and its record.
// It runs before the action, because a page cannot be read while its write is held.
(el) => {
  const LONGEST_LABEL = 200;
  const MOST_ROWS = 20;
  const BUTTONS = ["submit", "image", "button", "reset"];
  const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading]";
  const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";

  // An element's name can shadow a property of its form, or of the document.
  const everywhere = (selector) => [...Document.prototype.querySelectorAll.call(document, selector)];
  const ofDocument = (name) => Reflect.get(Document.prototype, name, document);
  const fieldsOf = (form) => [...Reflect.get(HTMLFormElement.prototype, "elements", form)];
  const attribute = (node, name) => Element.prototype.getAttribute.call(node, name) ?? "";
  const isBox = (field) => field.type === "checkbox" || field.type === "radio";
  const isShown = (node) => node.checkVisibility();

  function shorten(text) {
    const line = (text ?? "").replace(/\s+/g, " ").trim();
    return line.length > LONGEST_LABEL ? `${line.slice(0, LONGEST_LABEL)}…` : line;
  }

  function labelOf(field) {
    const label = field.labels?.[0];
    // A label may wrap its select, whose options are not part of the label's text.
    const parts = [...(label?.childNodes ?? [])].filter((node) => !node.contains(field));
    const text = parts.map((node) => node.textContent).join("").trim();
    const words = attribute(field, "aria-label") || text || attribute(field, "placeholder") || attribute(field, "title");
    return shorten(words).replace(/[\s:*]+$/, "");
  }

  function valuesOf(field) {
    if (field.localName === "select") return [...field.selectedOptions].filter((option) => !option.disabled).map((option) => option.value);
    if (isBox(field)) return field.checked ? [field.value] : [];
    return [typeof field.value === "string" ? field.value : field.innerText ?? ""];
  }

  // Returns an id that an element keeps for as long as it exists, and that no element of another page has.
  function idOf(element) {
    const known = (window[Symbol.for("paraphe.fields")] ??= { ids: new WeakMap(), count: 0 });
    if (!known.ids.has(element)) known.ids.set(element, `${performance.timeOrigin} ${++known.count}`);
    return known.ids.get(element);
  }

  // Describes the controls that share a name as one field.
  // The label and the words of every choice are read only for the form that the action is in.
  function viewOf(controls, inHand) {
    const boxes = controls.filter(isBox);
    const shown = controls.find((control) => control.type !== "hidden");
    const words = Object.create(null);
    for (const box of boxes) words[box.value] = (inHand || box.checked ? labelOf(box) : "") || box.value;
    for (const list of controls.filter((control) => control.localName === "select")) {
      for (const option of inHand ? list.options : list.selectedOptions) words[option.value] = shorten(option.label);
    }
    let kind = shown ? "text" : "hidden";
    let label = shown && inHand ? labelOf(shown) : "";
    if (shown?.localName === "select") kind = "list";
    if (boxes.length === 1 && boxes[0].type === "checkbox") kind = "box";
    else if (boxes.length) {
      kind = "boxes";
      label = shorten(boxes[0].closest("fieldset")?.querySelector("legend")?.textContent);
    }
    return { kind, label, words, values: controls.flatMap(valuesOf), element_id: idOf(controls[0]) };
  }

  function readFields(form) {
    const named = new Map();
    for (const field of fieldsOf(form)) {
      const isSent = field.name && field.matches("input, select, textarea") && !field.matches(":disabled");
      if (!isSent || BUTTONS.includes(field.type)) continue;
      if (!named.has(field.name)) named.set(field.name, []);
      named.get(field.name).push(field);
    }
    return Object.fromEntries([...named].map(([name, controls]) => [name, viewOf(controls, form === el.form)]));
  }

  // Reads every form, since an action outside a form can change it.
  // Each form gets a key, which survives a redraw although the element does not.
  function readForms() {
    const counts = new Map();
    const all = new Set([...everywhere("form"), ...(el.form ? [el.form] : [])]);
    return new Map([...all].map((form) => {
      const place = `${attribute(form, "id")} ${attribute(form, "action").split("?")[0]}`;
      counts.set(place, (counts.get(place) ?? 0) + 1);
      return [form, { key: `${place} ${counts.get(place)}`, fields: readFields(form) }];
    }));
  }

  function readDefaults(fields, submitter) {
    const defaults = Object.create(null);
    const add = (field, value) => field.name && (defaults[field.name] ??= []).push(value);
    for (const field of fields) {
      if (field.localName === "select") {
        const chosen = [...field.options].filter((option) => option.defaultSelected);
        for (const option of chosen.length || field.multiple ? chosen : [...field.options].slice(0, 1)) add(field, option.value);
      } else if (isBox(field)) {
        if (field.defaultChecked) add(field, field.value);
      } else if (field.type === "submit") {
        if (field === submitter) add(field, field.value);
      } else if (typeof field.defaultValue === "string") add(field, field.defaultValue);
    }
    return defaults;
  }

  function readControl() {
    const isField = el.matches("input, select, textarea") ? !BUTTONS.includes(el.type) : el.isContentEditable;
    if (!isField || el.type === "password") return null;
    return { name: attribute(el, "name"), id: attribute(el, "id"), field: viewOf([el], true) };
  }

  // Returns the nearest heading above the control, preceded by its parent headings.
  // A dialog covers the record that it is about, so both the page's headings and the dialog's own are given.
  function readHeading() {
    const headings = everywhere(HEADINGS).filter((heading) => isShown(heading) && heading.innerText.trim());
    const dialog = el.closest(DIALOGS);
    const start = dialog ?? el.form ?? el;
    const isAbove = (heading, node) => heading.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
    const level = (heading) => Number(attribute(heading, "aria-level") || heading.localName[1]) || 2;
    const outline = [];
    const isWithin = (heading) => Node.prototype.contains.call(start, heading) && !outline.length;
    for (const heading of headings) {
      if (!isAbove(heading, start) && !isWithin(heading)) continue;
      while (outline.length && level(outline.at(-1)) >= level(heading)) outline.pop();
      outline.push(heading);
    }
    const own = headings.find((heading) => dialog?.contains(heading) && !outline.includes(heading));
    return [...outline, ...(own ? [own] : [])].map((heading) => shorten(heading.innerText)).join(" › ") || shorten(ofDocument("title"));
  }

  // Returns whether a row shows a record. Tables are also used to lay out forms, but those have no header row.
  function isRecord(row) {
    if (row.localName !== "tr") return !row.querySelector("[role=columnheader]");
    const top = row.closest("table")?.rows[0];
    return Boolean(top) && top !== row && [...top.cells].filter((cell) => cell.localName === "th").length > 1;
  }

  function textOfRow(row) {
    let text = row.innerText;
    // The text of a select holds all its options, so it is replaced by the chosen one.
    for (const list of row.querySelectorAll("select")) {
      if (list.innerText) text = text.replace(list.innerText, () => list.selectedOptions[0]?.label ?? "");
    }
    return shorten(text.trim().replace(/\s*[\t\n]\s*/g, " · "));
  }

  function readRows() {
    const rowOf = (node) => node.closest("tr, [role=row]");
    const selects = (box) => box.closest("td, th")?.cellIndex < 2 && (!el.form || box.form === el.form || el.closest(DIALOGS));
    const ticked = everywhere("input[type=checkbox]:checked").filter(selects);
    const marks = [el, ...everywhere("[aria-selected=true]"), ...ticked];
    const rows = [...new Set(marks.map(rowOf))].filter((row) => row && isShown(row) && isRecord(row));
    const texts = rows.slice(0, MOST_ROWS).map(textOfRow);
    if (rows.length > MOST_ROWS) texts.push(`… +${rows.length - MOST_ROWS}`);
    return texts.filter(Boolean);
  }

  // Returns the page's first two text fields. A single-page application may name its record nowhere else.
  function readFirstFields() {
    if (el.form && !el.closest(DIALOGS)) return [];
    const isOfRecord = (input) => input.type === "text" && input.value && input.labels.length && !input.closest(DIALOGS);
    const first = everywhere("input").filter((input) => isOfRecord(input) && isShown(input)).slice(0, 2);
    return first.length ? [first.map((input) => `${labelOf(input)}: ${shorten(input.value)}`).join(" · ")] : [];
  }

  const forms = readForms();
  const fields = el.form ? fieldsOf(el.form) : [];
  // Enter in a field submits as the form's first button would.
  const submitter = el.type === "submit" ? el : fields.find((field) => field.type === "submit");
  return {
    document: String(performance.timeOrigin),
    url: location.href,
    charset: (el.form && attribute(el.form, "accept-charset").trim().split(/[\s,]+/)[0]) || ofDocument("characterSet"),
    forms: [...forms.values()],
    form: forms.get(el.form)?.key ?? null,
    defaults: readDefaults(fields, submitter),
    submitter: submitter?.name ? [submitter.name, submitter.value] : null,
    buttons: fields.filter((field) => field.type === "submit" && field.name)
      .map((button) => [button.name, button.value, shorten(button.innerText || button.value)]),
    hidden: everywhere("input[type=hidden], meta[name]").map((node) => [attribute(node, "name"), node.value ?? node.content]),
    control: readControl(),
    heading: readHeading(),
    record: [...readFirstFields(), ...readRows()],
  };
}
