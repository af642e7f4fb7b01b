// Keeps what is typed in a form until the form is sent, so that it outlives the end of a login.
//
// Drafts are in sessionStorage, so they stay in this tab and end with it. They only ever fill fields in.
{
  const PREFIX = "draft ";
  const LAST_LOG_OUT = "last log out";
  // A checkbox may stand for consent, so it is kept only if it asks to be. No password or hidden field is kept.
  const KEPT = "textarea, select, input[type=text], input[type=checkbox][data-kept]";

  const { address } = document.body.dataset;
  const logOutForm = document.querySelector("form[action='/logout']");
  const operator = logOutForm?.querySelector(".reader")?.textContent;
  const copiedTask = new URLSearchParams(location.search).get("like");
  const seenForms = new WeakSet();

  // The questions of a task share one action. A form whose action changes at each visit has `data-draft`.
  const keyOf = (form) => `${PREFIX}${form.dataset.draft ?? form.getAttribute("action")} ${form.elements.question?.value ?? ""}`;
  const fieldsOf = (form) => [...form.querySelectorAll(KEPT)];
  const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");
  const read = (key) => JSON.parse(sessionStorage.getItem(key));
  const write = (key, draft) => sessionStorage.setItem(key, JSON.stringify(draft));
  const allDrafts = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => [key, read(key)]);
  const formsWithFields = () => [...document.querySelectorAll("main form")].filter((form) => fieldsOf(form).length);

  const keep = (form, isSent) => {
    const values = Object.fromEntries(fieldsOf(form).map((field) => [field.name, field[propertyOf(field)]]));
    write(keyOf(form), { values, isSent, address, operator, copiedTask, lastLogOut: localStorage.getItem(LAST_LOG_OUT) });
  };

  const restore = (form) => {
    const draft = read(keyOf(form));
    // Someone who asks to use a task's instruction again wants that instruction, and not an older draft.
    if (!draft || (copiedTask && copiedTask !== draft.copiedTask)) return;
    for (const field of fieldsOf(form).filter((field) => field.name in draft.values)) {
      field[propertyOf(field)] = draft.values[field.name];
      // If the option that was chosen is gone, the person must choose again.
      if (field.selectedIndex === -1) field.required = true;
    }
  };

  const watchNewForms = () => {
    for (const form of formsWithFields().filter((form) => !seenForms.has(form))) {
      seenForms.add(form);
      // A form that comes back with a fault already holds what was typed.
      if (form.querySelector("[aria-invalid]")) keep(form, false);
      else restore(form);
      form.addEventListener("input", () => keep(form, false));
      form.addEventListener("submit", () => keep(form, true));
    }
  };

  // Shows, once and outside any form, the drafts of this page whose card no longer waits.
  const showUnsent = () => {
    const keys = formsWithFields().map(keyOf);
    for (const [key, draft] of allDrafts().filter(([key, draft]) => draft.address === address && !keys.includes(key))) {
      sessionStorage.removeItem(key);
      const text = Object.values(draft.values).join("\n").trim();
      if (!text) continue;
      const template = document.getElementById("unsent");
      const notice = template.content.cloneNode(true);
      notice.querySelector(".text").textContent = text;
      template.before(notice);
    }
  };

  const dropFinishedDrafts = () => {
    for (const [key, draft] of allDrafts()) {
      // The API token has no name, so it may be the same person.
      const isAnothers = operator && draft.operator && draft.operator !== operator;
      if (draft.isSent || isAnothers || draft.lastLogOut !== localStorage.getItem(LAST_LOG_OUT)) sessionStorage.removeItem(key);
    }
  };

  const logOut = () => {
    localStorage.setItem(LAST_LOG_OUT, Date.now()); // The other tabs read this at their next page.
    dropFinishedDrafts();
  };

  // A login leads back to the page that sent the form. The address of a post has no page to go back to.
  if (address && new URL(address, location).pathname !== location.pathname) history.replaceState(null, "", address);

  try {
    if (document.querySelector("[data-form-refused]")) {
      for (const [key, draft] of allDrafts()) write(key, { ...draft, isSent: false });
    } else if (logOutForm) {
      dropFinishedDrafts();
      if (address) showUnsent();
      watchNewForms();
      addEventListener("refreshed", watchNewForms);
      logOutForm.addEventListener("submit", logOut);
    }
  } catch (error) {
    console.warn("Drafts are not kept, since this browser refuses to store them.", error);
  }
}
