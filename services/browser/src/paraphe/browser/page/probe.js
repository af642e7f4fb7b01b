// What must be known of a control before acting on it: once a navigation is held, the page cannot be read.
(el) => {
  window[Symbol.for("paraphe.watch")]?.begin();
  const defaults = Object.create(null);
  const add = (field, value) => field.name && (defaults[field.name] ??= []).push(value.toWellFormed());
  // A field named "elements" would shadow the form's own property.
  const fields = el.form ? Reflect.get(HTMLFormElement.prototype, "elements", el.form) : [];
  // Enter in a field submits as the form's first button would.
  const submitter = el.type === "submit" ? el : [...fields].find((field) => field.type === "submit");
  for (const field of fields) {
    if (field.localName === "select") {
      const chosen = [...field.options].filter((option) => option.defaultSelected);
      for (const option of chosen.length || field.multiple ? chosen : [...field.options].slice(0, 1)) add(field, option.value);
    } else if (field.type === "checkbox" || field.type === "radio") {
      if (field.defaultChecked) add(field, field.value);
    } else if (field.type === "submit") {
      if (field === submitter) add(field, field.value);
    } else if (typeof field.defaultValue === "string") add(field, field.defaultValue);
  }
  const submits = el.form && el.type === "submit" && !el.formNoValidate && !el.form.noValidate;
  const invalid = submits && [...fields].find((field) => field.willValidate && !field.validity.valid);
  return JSON.stringify({
    defaults,
    link: el.closest("a[href]")?.href ?? null,
    download: Boolean(el.closest("a[download]")),
    invalid: invalid ? `${invalid.labels?.[0]?.innerText.trim() || invalid.name}: ${invalid.validationMessage}` : null,
    options: el.localName === "select" ? [...el.options].map((o) => (o.disabled ? null : o.label.replace(/\s+/g, " ").trim())) : null,
    selected: el.multiple && el.options ? [...el.selectedOptions].map((option) => option.index) : null,
  });
}
