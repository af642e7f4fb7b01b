// Describes a control: its role, name, value and states.
const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
};
const TAG_ROLES = { button: "button", summary: "button", textarea: "textbox" };
const ROLES = new Set(["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "menuitemcheckbox",
  "menuitemradio", "option", "combobox", "textbox", "searchbox", "slider", "spinbutton", "treeitem"]);
const FORMATS = {
  date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www", color: "#rrggbb",
};

function roleOf(el) {
  const tag = el.localName;
  if (tag === "select") return el.multiple || el.size > 1 ? "listbox" : "combobox";
  if (ROLES.has(roleAttribute(el))) return roleAttribute(el);
  if (tag === "input") return INPUT_ROLES[el.type] ?? "textbox";
  if (tag === "a" && el.hasAttribute("href")) return "link";
  if (Object.hasOwn(TAG_ROLES, tag)) return TAG_ROLES[tag];
  if (el.isContentEditable && !el.parentElement?.isContentEditable) return "textbox";
  return null;
}

const isInteractive = (el) => Boolean(roleOf(el)) || el.matches("iframe,table,[onclick]");
const isField = (el) => el.matches("input,select,textarea");
const hasValue = (role) => /textbox|searchbox|combobox|slider|spinbutton/.test(role);

// Returns the description of a control. `target` is the element to click, which differs from `el` for a restyled
// checkbox.
function describe(el, role, page, target = el) {
  const control = { role, name: nameOf(el, role), states: [], target };
  if (isField(el)) describeField(el, control, page);
  else if (el.isContentEditable && hasValue(role)) control.value = [editableText(el)];
  else if (hasValue(role)) control.value = [el.ariaValueText ?? el.ariaValueNow ?? (findInside(el, isField) ? "" : shownText(el))];
  if (!control.name) {
    const text = isField(el) || hasValue(role) ? "" : shownText(el);
    control.name = text || fallbackName(el);
    control.guessed = !text;
    const legend = isField(el) && legendOver(el);
    if (legend) control.hints = [["under", legend], ...(control.hints ?? [])];
  }
  control.states.push(...statesOf(el));
  return control;
}

// Returns the legend of the group whose only field is `el`. It says more than the field's `name` attribute does.
function legendOver(el) {
  const group = el.closest("fieldset");
  const legend = group?.querySelector(":scope > legend");
  if (!legend || el.matches("[type=checkbox],[type=radio]")) return "";
  const fields = group.querySelectorAll("textarea,select,input:not([type=hidden],[type=checkbox],[type=radio])");
  return fields.length === 1 ? textOf(legend) : "";
}

function describeField(el, control, page) {
  if (el.localName === "select") {
    const names = namesOfOptions(el);
    control.options = [...el.options].filter(canBeChosen).map((option) => names.get(option));
    control.value = [...el.selectedOptions].map((option) => names.get(option));
  } else if (el.type === "password") {
    page.passwords.push([el.getAttribute("name") ?? "", el.value]);
    control.states.push("password", el.value ? "filled" : "empty");
  } else if (el.type === "file") {
    control.states.push("file");
    if (control.name === UNLABELLED_FILE && el.name) control.hints = [["field", el.name]];
    control.value = [...el.files].map((file) => file.name);
  } else if (el.type === "checkbox" || el.type === "radio") {
    if (tickOf(el) !== "unchecked") control.states.push(tickOf(el));
  } else if (control.role !== "button") {
    if (Object.hasOwn(FORMATS, el.type)) control.states.push(el.type);
    control.value = [el.value];
    control.hints = hintsOf(el, control.name);
  }
}

// Returns what the page says about the format of a field's value, as pairs of a kind and a text.
function hintsOf(el, name) {
  const hints = {
    format: el.value ? "" : FORMATS[el.type], // A value already shows its format.
    hint: el.placeholder || (el.pattern && el.title),
    pattern: el.pattern,
    min: el.min,
    max: el.max,
  };
  return Object.entries(hints).filter(([, text]) => text && squeeze(text) !== name);
}

// Returns whether a box is "checked", "unchecked" or "mixed". Some say so with the attribute of a toggle button.
function tickOf(el) {
  if ((el.type === "checkbox" && el.indeterminate) || el.ariaChecked === "mixed" || el.ariaPressed === "mixed") return "mixed";
  const isTicked = isField(el) ? el.checked : (el.ariaChecked ?? (isBox(roleAttribute(el)) && el.ariaPressed)) === "true";
  return isTicked ? "checked" : "unchecked";
}

function statesOf(el) {
  const states = [];
  if (el.matches(":disabled") || el.ariaDisabled === "true") states.push("disabled");
  if (el.readOnly || el.ariaReadOnly === "true") states.push("readonly");
  if (el.ariaInvalid === "true") states.push("invalid");
  if (!isField(el) && tickOf(el) !== "unchecked") states.push(tickOf(el));
  if (el.ariaSelected === "true" || (el.ariaPressed === "true" && tickOf(el) !== "checked")) states.push("selected");
  const expanded = el.localName === "summary" ? String(el.parentElement?.open) : el.ariaExpanded;
  if (expanded) states.push(expanded === "true" ? "expanded" : "collapsed");
  return states;
}
