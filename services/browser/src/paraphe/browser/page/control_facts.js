// Returns what must be known about a control before acting on it. It is read beforehand because the page cannot be read
// while a navigation is held.
(el, readForm) => {
  // A field named "elements" would shadow the form's own property.
  const fields = el.form ? Reflect.get(HTMLFormElement.prototype, "elements", el.form) : [];
  const submits = el.form && el.type === "submit" && !el.formNoValidate && !el.form.noValidate;
  const invalid = submits && [...fields].find((field) => field.willValidate && !field.validity.valid);
  return {
    form: readForm(el),
    link: el.closest("a[href]")?.href ?? null,
    download: Boolean(el.closest("a[download]")),
    invalid: invalid ? `${invalid.labels?.[0]?.innerText.trim() || invalid.name}: ${invalid.validationMessage}` : null,
    isSent: Boolean(el.form && el.name),
    multiple: Boolean(el.multiple),
  };
}
