// What the form around a control came with. It is read before the action: once a write is held, the page cannot be.
(el) => {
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
  return { defaults };
}
