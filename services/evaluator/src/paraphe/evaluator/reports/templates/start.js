// Keeps the start form's count of trials, and its list of tasks, in step with what is chosen.
{
  const form = document.getElementById("start");
  let latest = 0;
  let listedSuite = form?.elements.suite.value;

  form?.addEventListener("input", async ({ target }) => {
    if (target.name === "suite") {
      for (const box of form.querySelectorAll("[name=tasks]")) box.checked = false;
    }
    const turn = ++latest;
    const chosen = new URLSearchParams(new FormData(form));
    chosen.delete("csrf");
    const reply = await fetch(`/new?${chosen}`).catch(() => null);
    if (!reply?.ok) return;
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (turn !== latest) return;
    document.getElementById("size").replaceChildren(...fresh.getElementById("size").childNodes);
    if (listedSuite !== chosen.get("suite")) {
      listedSuite = chosen.get("suite");
      form.querySelector("#tasks fieldset").replaceWith(fresh.querySelector("#tasks fieldset"));
    }
  });
}
