// Sending one form draws the whole page again. What was typed in the others is carried over to it.
const forms = [...document.querySelectorAll("main form")];
const actionOf = (form) => form.getAttribute("action");

function isEdited(field) {
  if ("refused" in field.dataset) return true; // The server drew this field with what the clerk typed.
  if (field.localName === "select") return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  return field.value !== field.defaultValue;
}

function keepDrafts(sent) {
  const drafts = {};
  for (const form of forms.filter((form) => form !== sent)) {
    const typed = [...form.querySelectorAll("input:not([type=password]), select, textarea")].filter(isEdited);
    // A draft keeps its old token, which says what the form showed. So a stale draft stays stale on the new page.
    const kept = [...typed, ...form.querySelectorAll("input[name=csrf]")];
    if (typed.length) drafts[actionOf(form)] = kept.map((field) => [field.name, field.value]);
  }
  sessionStorage.setItem("drafts", JSON.stringify(drafts));
}

const drafts = JSON.parse(sessionStorage.getItem("drafts") ?? "{}");
sessionStorage.removeItem("drafts");
for (const form of forms) {
  for (const [name, value] of drafts[actionOf(form)] ?? []) form.elements[name].value = value;
  if (form.method === "post") form.addEventListener("submit", () => keepDrafts(form));
}
for (const link of document.querySelectorAll("a[data-writes]")) link.addEventListener("click", () => keepDrafts(null));
