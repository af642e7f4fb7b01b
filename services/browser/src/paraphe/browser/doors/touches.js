// Reports from inside the page which control is touched, and what its form holds.
// The gate has no other way to know, because an outside agent makes its own clicks.
(readForm) => {
  let submitted = null;

  function tell(kind, el) {
    try {
      window.parapheTouched(kind, JSON.stringify(readForm(el))).catch(() => {});
    } catch {
      // The page broke the script that reads it, so nothing counts as unchanged.
    }
  }

  const on = (kind, listener) => window.addEventListener(kind, listener, true);
  const firstField = (form) => Reflect.get(HTMLFormElement.prototype, "elements", form)[0];
  for (const kind of ["focusin", "pointerdown", "click", "change"]) on(kind, (event) => tell(kind, event.composedPath()[0]));
  on("DOMContentLoaded", () => tell("load", document.body));
  on("submit", (event) => {
    submitted = event.target;
    tell("submit", event.submitter ?? firstField(event.target));
  });
  // A script that calls submit() causes a formdata event, and no submit event.
  on("formdata", (event) => event.target !== submitted && tell("submit", firstField(event.target)));
}
