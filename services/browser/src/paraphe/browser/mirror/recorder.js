// Runs in the author's own browser, and reports each gesture to the mirror, under the names that the agent would read.
(() => {
  if (window !== top) return;
  const REPORT_TO = document.currentScript.src;
  const KEYS = new Set(["Enter", "Escape"]);
  const send = navigator.sendBeacon.bind(navigator);
  const here = () => location.pathname + location.search + location.hash;
  const now = () => performance.timeOrigin + performance.now();
  const tell = (step, more) => send(REPORT_TO, JSON.stringify({ at: now(), page: here(), step, ...more }));
  const takesText = (el) => el.isContentEditable || (el.matches("input,textarea") && /^(?!checkbox|radio|file|button|submit|reset|image)/.test(el.type));

  // Returns the first of these nodes that is a control, with the name, role and rank by which a step finds it.
  function controlOf(nodes) {
    const controls = window[Symbol.for("paraphe.reader")]().controls();
    const isOn = (control, node) => control.target === node || control.target.control === node;
    for (const node of nodes) {
      const control = controls.find((each) => isOn(each, node));
      if (!control) continue;
      const namesakes = controls.filter((each) => each.name === control.name);
      const twins = namesakes.filter((each) => each.role === control.role);
      const address = {
        role: twins.length < namesakes.length ? control.role : undefined,
        nth: twins.length > 1 ? twins.indexOf(control) : undefined,
      };
      return { name: control.name, el: control.target.control ?? control.target, address };
    }
    return null;
  }

  // Typed text is reported once and whole, just before the next gesture.
  let typing = null;
  function finishTyping() {
    if (!typing) return;
    const { control, text } = typing;
    typing = null;
    if (control.el.type === "password") tell(null, { password: true });
    else tell({ type: control.name, ...control.address, text });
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
      if (!control || takesText(control.el) || control.el.matches("select,[type=file],[type=checkbox],[type=radio]")) return;
      if (hovered && hovered.el !== control.el && hovered.el.parentElement?.contains(control.el)) {
        tell({ click: hovered.name, ...hovered.address, how: "hover" }, { may_be_needless: true });
      }
      tell({ click: control.name, ...control.address, how: event.detail > 1 ? "double" : undefined });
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
      if (control) tell({ click: control.name, ...control.address, how: "right" });
    },
    pointerover(event) {
      const opensMenu = event.target.nextElementSibling?.matches("ul,menu,[role=menu]");
      if (opensMenu) hovered = controlOf(event.composedPath());
    },
    input(event) {
      const el = event.composedPath()[0];
      if (!takesText(el)) return;
      if (typing?.el !== el) finishTyping();
      const control = typing?.control ?? controlOf(event.composedPath());
      if (control) typing = { el, control, text: el.value ?? el.innerText };
    },
    change(event) {
      const el = event.composedPath()[0];
      const control = takesText(el) ? null : controlOf(event.composedPath());
      if (!control) return;
      finishTyping();
      const { name, address } = control;
      if (el.localName === "select") tell({ select: name, ...address, option: el.selectedOptions[0]?.label ?? "" });
      else if (el.type === "file") tell({ upload: name, ...address, file: el.files[0]?.name ?? "" });
      else tell({ check: name, ...address, checked: el.checked ? undefined : false });
    },
    keydown(event) {
      const isNewLine = event.key === "Enter" && (event.target.localName === "textarea" || event.target.isContentEditable);
      if (!KEYS.has(event.key) || isNewLine) return;
      finishTyping();
      tell({ press: event.key });
    },
  };
  for (const [type, handle] of Object.entries(handlers)) {
    // Tools that fill a form send their own `input` and `change`. A page's own clicks follow from a real one.
    addEventListener(type, (event) => (event.isTrusted || type === "input" || type === "change") && handle(event), true);
  }

  for (const name of ["alert", "confirm", "prompt"]) {
    const open = window[name].bind(window);
    window[name] = (...parts) => {
      const answer = open(...parts);
      tell({ dialog: answer !== false && answer !== null, text: typeof answer === "string" ? answer : undefined });
      return answer;
    };
  }

  addEventListener("pageshow", (event) => {
    const cameByHand = !document.referrer || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (cameByHand || event.persisted) tell({ goto: here() });
  });
})();
