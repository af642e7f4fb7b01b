// Keeps what was typed when the page is drawn again: after another of its forms is sent, and on Back or Forward.
//
// A draft keeps what its form showed, so a stale draft stays stale on the new page. The browser would put the
// same text back beside a fresh token, which is why the forms that write have autocomplete="off".
const forms = [...document.querySelectorAll("main form[method=post][autocomplete=off]")];
const actionOf = (form) => form.getAttribute("action");
const fieldsOf = (form) => [...form.querySelectorAll("input:not([type=hidden], [type=password]), select, textarea")];
const isCheckbox = (field) => field.type === "checkbox";
// The list's checkboxes share one name.
const keyOf = (field) => (isCheckbox(field) ? `${field.name}=${field.value}` : field.name);
const propertyOf = (field) => (isCheckbox(field) ? "checked" : "value");

function isEdited(field) {
  if ("refused" in field.dataset) return true; // The server drew this field with what the clerk typed.
  if (field.localName === "select") return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return isCheckbox(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function keepDrafts(storageKey, formsToKeep) {
  const drafts = {};
  for (const form of formsToKeep) {
    const typed = fieldsOf(form).filter(isEdited).map((field) => [keyOf(field), field[propertyOf(field)]]);
    // A token is the CSRF token, a dot, then what the form showed: see shown_values.py.
    const [, shown] = form.elements.csrf.value.split(".");
    if (typed.length) drafts[actionOf(form)] = { typed: Object.fromEntries(typed), shown };
  }
  if (Object.keys(drafts).length) sessionStorage.setItem(storageKey, JSON.stringify(drafts));
  else sessionStorage.removeItem(storageKey);
}

function restoreDrafts(storageKey) {
  const drafts = JSON.parse(sessionStorage.getItem(storageKey) ?? "{}");
  sessionStorage.removeItem(storageKey);
  for (const form of forms.filter((form) => drafts[actionOf(form)])) {
    const { typed, shown } = drafts[actionOf(form)];
    const fields = fieldsOf(form).filter((field) => keyOf(field) in typed);
    for (const field of fields) field[propertyOf(field)] = typed[keyOf(field)];
    // A draft that says what the record now holds has nothing left to save, so its form stays fresh.
    const [csrf] = form.elements.csrf.value.split(".");
    if (fields.some(isEdited)) form.elements.csrf.value = `${csrf}.${shown}`;
  }
}

const FOR_NEXT_PAGE = "drafts";
const FOR_THIS_PAGE = `drafts of ${location.pathname}${location.search}`;

restoreDrafts(FOR_NEXT_PAGE);
// A page that comes out of the back/forward cache does not run this again. It still has its own text and token.
if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") restoreDrafts(FOR_THIS_PAGE);

addEventListener("pagehide", () => keepDrafts(FOR_THIS_PAGE, forms));
for (const sent of forms) sent.addEventListener("submit", () => keepDrafts(FOR_NEXT_PAGE, forms.filter((form) => form !== sent)));
for (const link of document.querySelectorAll("a[data-writes]")) link.addEventListener("click", () => keepDrafts(FOR_NEXT_PAGE, forms));
