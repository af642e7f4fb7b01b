// Finds the controls that a page shows twice, as a button above and below a long form, so that a step needs no position.
const LOOKS = /^(id|class|style|title|accesskey|tabindex|aria-.*)$/;

// Returns what a control does, if its markup says so: the address that a link opens, or the form that a button sends.
function effectOf(el) {
  if (el.form && el.type === "submit") return { submits: [...document.forms].indexOf(el.form) };
  const href = el.localName === "a" ? el.getAttribute("href") : null;
  // A link to a fragment or to this very page usually stands for a script, which may depend on where the link is.
  if (!href || href.startsWith("#") || el.origin !== location.origin || el.href === location.href) return null;
  return { opens: el.pathname + el.search + el.hash };
}

// Notes `opens` or `submits` on each control that has a namesake with the same effect and the same markup.
function markRepeats(controls) {
  const markupOf = ({ target }) => target.getAttributeNames().filter((name) => !LOOKS.test(name)).sort().map((name) => [name, target.getAttribute(name)]);
  const listed = controls.filter(({ role, unlisted }) => !unlisted && (role === "link" || role === "button"));
  for (const namesakes of Map.groupBy(listed, ({ role, name }) => `${role} ${name}`).values()) {
    if (namesakes.length < 2) continue;
    for (const alike of Map.groupBy(namesakes, ({ target }) => JSON.stringify(effectOf(target))).values()) {
      const effect = alike.length > 1 && effectOf(alike[0].target);
      // The buttons of a list's rows may send one form, and still be told apart by a script.
      const isInRows = effect?.submits !== undefined && alike.some(({ target }) => target.closest("tr,li,[role=row]"));
      if (!effect || effect.submits < 0 || isInRows || new Set(alike.map((each) => JSON.stringify(markupOf(each)))).size > 1) continue;
      for (const control of alike) Object.assign(control, effect);
    }
  }
}

// Marks each plain list that has the name of a widget, which usually stands for it. A click is then for the widget.
function markListsBehindWidgets(controls) {
  const boxes = controls.filter(({ role, unlisted }) => !unlisted && role === "combobox");
  const isPlain = ({ target }) => (target.control ?? target).localName === "select";
  const widgets = new Set(boxes.filter((each) => !isPlain(each)).map(({ name }) => name));
  for (const list of boxes.filter((each) => isPlain(each) && widgets.has(each.name))) list.hasWidget = true;
}
