// Runs in the author's own browser, and reports each gesture to the mirror as an action on a control of the page.
// gestures.py then chooses the words of its step.
(() => {
  if (window !== top) return;
  const REPORT_TO = document.currentScript.src;
  const KEYS = new Set(["Enter", "Escape"]);
  const KEYS_OF_SUGGESTIONS = new Set(["ArrowDown", "ArrowUp"]);
  const SUGGESTS = "[role=combobox]:not(select),[role=searchbox],[aria-autocomplete]";
  const reader = window[Symbol.for("paraphe.reader")];
  const beacon = navigator.sendBeacon.bind(navigator);
  const here = () => location.pathname + location.search + location.hash;
  const now = () => performance.timeOrigin + performance.now();
  const takesText = (el) => el.isContentEditable || (el.matches("input,textarea") && /^(?!checkbox|radio|file|button|submit|reset|image)/.test(el.type));

  function tell(action, more) {
    const report = JSON.stringify({ at: now(), page: here(), action, ...more }, (_, value) => value?.toWellFormed?.() ?? value);
    if (beacon(REPORT_TO, report)) return;
    // The report is too long for a beacon. It is sent before the page can be left.
    const request = new XMLHttpRequest();
    request.open("POST", REPORT_TO, false);
    request.send(report);
  }

  const tellOn = ({ ref, lines }, action, more) => tell({ ...action, ref }, { lines, ...more });

  // Returns the first of these nodes that is a control. Its `lines` hold it and its namesakes, without their values.
  function controlOf(nodes) {
    const { lines, targets } = reader().survey();
    const refOf = (node) => targets.findIndex((target) => target === node || target?.control === node);
    const ref = nodes.map(refOf).find((each) => each >= 0);
    if (ref === undefined) return null;
    const control = lines.flat().find((piece) => piece.ref === ref);
    const namesOf = (piece) => [piece.name, piece.literalName, piece.formerName];
    const names = namesOf(control).filter((name, n) => name || !n);
    const isNamesake = (piece) => piece.role && [...namesOf(piece), ...(piece.rowNames?.[0] === piece.name ? piece.rowNames : [])].some((name) => names.includes(name));
    const bare = (piece) => ({ ...piece, value: undefined, options: undefined, hints: undefined, text: undefined });
    const kept = lines.filter((line) => line.some(isNamesake)).map((line) => [...line.filter(isNamesake).map(bare), ...line.filter((piece) => piece.mark === "cell").slice(0, 1)]);
    return { ref, lines: kept, role: control.role, states: control.states, el: targets[ref].control ?? targets[ref] };
  }

  // A control may be named by its tooltip, which must be learnt before the person clicks.
  let hasChanged = true;
  let isLearning = false;
  new MutationObserver(() => (hasChanged ||= !isLearning)).observe(document, { subtree: true, childList: true, attributeFilter: ["disabled"] });
  async function learnTooltips() {
    if (!hasChanged || isLearning) return;
    [hasChanged, isLearning] = [false, true];
    try { await reader().learnTooltips(); } finally { isLearning = false; }
  }

  // Typed text is reported once and whole, just before the next gesture.
  let typing = null;
  function finishTyping() {
    if (!typing) return;
    const { control, text } = typing;
    typing = null;
    if (control.el.type === "password") tell(null, { password: true });
    else tellOn(control, { type: "type", text });
  }

  // The agent adds or removes one option of a multiple list at a time.
  const chosenIn = new WeakMap();
  function tellChoice(control, list) {
    const chosen = [...list.selectedOptions];
    const before = chosenIn.get(list) ?? [...list.options].filter((option) => option.defaultSelected);
    const changed = list.multiple ? [...list.options].filter((option) => chosen.includes(option) !== before.includes(option)) : chosen;
    chosenIn.set(list, chosen);
    for (const option of changed) tellOn(control, { type: "select", option: reader().nameOfOption(option) });
  }

  function tellClick(control, count) {
    const { el, role, states } = control;
    if (el.matches("select,[type=file],[type=checkbox],[type=radio]")) return; // Their `change` event says more.
    // A click in a field matters only if it opens something, such as a calendar.
    if (takesText(el)) return el.type !== "password" && count === 1 && tellOn(control, { type: "click" }, { may_be_needless: true });
    if (hovered && hovered.el !== el && hovered.el.parentElement?.contains(el)) {
      tellOn(hovered, { type: "click", how: "hover" }, { may_be_needless: true });
    }
    const saysItsState = /^(checkbox|switch)$/.test(role) && (el.ariaChecked ?? el.ariaPressed) !== null;
    if (saysItsState) tellOn(control, { type: "check", checked: !states.includes("checked") });
    else tellOn(control, { type: "click", how: count > 1 ? "double" : undefined });
  }

  // A widget answers a gesture by filling the real field behind it. Playing the gesture will fill that field again.
  let isAnswering = false;
  function isEcho(event, el) {
    if (event.isTrusted) return false;
    return el.readOnly || (isAnswering && (el.localName !== "select" || el.ariaHidden === "true" || el.offsetWidth < 3));
  }

  // The page may have changed by the time of the click, so the control is read as the button goes down.
  let pressed = null;
  let hovered = null;
  const handlers = {
    pointerdown(event) {
      finishTyping();
      pressed = controlOf(event.composedPath());
    },
    click(event) {
      // A key or a label also causes a click. That click is skipped, because the previous step already covers it.
      const control = event.detail ? pressed : null;
      pressed = null;
      if (control) tellClick(control, event.detail);
    },
    pointerup(event) {
      // A list that closes as the button comes up gives no click.
      const control = event.button === 0 ? pressed : null;
      if (control) setTimeout(() => pressed === control && handlers.click({ detail: 1 }));
    },
    contextmenu(event) {
      // A plain cell has no ref, but any control of its row opens the row's menu.
      const neighbour = event.target.closest("tr,[role=row]")?.querySelector("input,button,a");
      const control = pressed ?? (neighbour && controlOf([neighbour]));
      if (control) tellOn(control, { type: "click", how: "right" });
    },
    pointerover(event) {
      const opensMenu = event.target.nextElementSibling?.matches("ul,menu,[role=menu]");
      if (opensMenu) hovered = controlOf(event.composedPath());
      learnTooltips();
    },
    focusin(event) {
      const el = event.composedPath()[0];
      if (el.localName === "select") chosenIn.set(el, [...el.selectedOptions]);
    },
    input(event) {
      const el = event.composedPath()[0];
      if (!takesText(el) || isEcho(event, el)) return;
      if (typing?.el !== el) finishTyping();
      const control = typing?.control ?? controlOf(event.composedPath());
      if (control) typing = { el, control, text: el.value ?? el.innerText };
    },
    change(event) {
      const el = event.composedPath()[0];
      const control = el.matches("input,select") && !takesText(el) && !isEcho(event, el) && controlOf(event.composedPath());
      if (!control) return;
      finishTyping();
      if (el.localName === "select") tellChoice(control, el);
      else if (el.type === "file") tellOn(control, { type: "upload", file: el.files[0]?.name ?? "" });
      else if (control.el === el) tellOn(control, { type: "check", checked: el.checked });
    },
    keydown(event) {
      const { key } = event;
      const el = event.composedPath()[0];
      const suggests = el.matches(SUGGESTS);
      const isNewLine = key === "Enter" && !suggests && (el.localName === "textarea" || el.isContentEditable);
      // In an empty field that suggests, this key takes back the last choice.
      const isChoosing = suggests && (KEYS_OF_SUGGESTIONS.has(key) || (key === "Backspace" && el.value === ""));
      if (!(KEYS.has(key) || isChoosing) || isNewLine) return;
      finishTyping();
      tell({ type: "press", key });
    },
    pagehide: finishTyping,
  };
  for (const [type, handle] of Object.entries(handlers)) {
    // Tools that fill a form send their own `input` and `change`. A page's own clicks follow from a real one.
    addEventListener(type, (event) => (event.isTrusted || type === "input" || type === "change") && handle(event), true);
  }
  for (const type of ["mousedown", "mouseup", "click", "keydown"]) {
    addEventListener(type, (event) => {
      if (!event.isTrusted) return;
      isAnswering = true;
      setTimeout(() => (isAnswering = false));
    }, true);
  }
  addEventListener("blur", finishTyping); // The person may go back to the terminal straight from a field.

  for (const name of ["alert", "confirm", "prompt"]) {
    const open = window[name].bind(window);
    window[name] = (...parts) => {
      const answer = open(...parts);
      tell({ type: "dialog", accept: answer !== false && answer !== null, text: typeof answer === "string" ? answer : undefined });
      return answer;
    };
  }

  addEventListener("pageshow", (event) => {
    const cameByHand = !document.referrer || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (cameByHand || event.persisted) tell({ type: "goto", url: here() });
  });
})();
