// Names the options of a plain list, and chooses one. Options that read alike and send different values get names that
// tell them apart.
const labelOf = (option) => squeeze(option.label.replace(/\p{Cf}/gu, ""));
const groupOf = (option) => squeeze(option.closest("optgroup")?.label);
const canBeChosen = (option) => !option.hidden && !option.matches(":disabled:not(select:disabled *), optgroup[hidden] *") && option.style.display !== "none";

// Returns the name of each option of a list: its label, followed if need be by its group or else by its value.
function namesOfOptions(list) {
  const names = new Map([...list.options].map((option) => [option, labelOf(option)]));
  for (const [label, alike] of Map.groupBy([...list.options].filter(canBeChosen), labelOf)) {
    const hasRival = (option, test) => alike.some((other) => other.value !== option.value && test(other));
    for (const option of alike.filter((each) => hasRival(each, () => true))) {
      const isToldByGroup = groupOf(option) && !hasRival(option, (other) => groupOf(other) === groupOf(option));
      names.set(option, `${label} (${isToldByGroup ? groupOf(option) : `value ${option.value}`})`.trim());
    }
  }
  return names;
}

// Returns the options that a person could choose.
function choicesOf(list) {
  const choices = [...namesOfOptions(list)].filter(([option]) => canBeChosen(option));
  return choices.map(([option, name]) => ({ name, label: labelOf(option), value: option.value, isSelected: option.selected }));
}

// Chooses the option of that name. In a list that takes several, it is added, or removed if it was already selected.
// Returns false if the list or the option has gone.
function choose(list, name) {
  list.focus(); // As a person's click would, this commits the field that was being typed in.
  const [option] = [...namesOfOptions(list)].find(([each, itsName]) => itsName === name && canBeChosen(each)) ?? [];
  if (!option || !list.isConnected) return false;
  option.selected = !(list.multiple && option.selected);
  list.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  list.dispatchEvent(new Event("change", { bubbles: true }));
  return true;
}

// Returns the options that a list holds once the page has answered a choice, or null if the list has gone.
async function chosenIn(list) {
  if (list && isHeardAround(list, ["input", "change"])) await watch.quiet(ENTRY_WAIT);
  return list?.isConnected ? [...list.selectedOptions].map((each) => ({ label: labelOf(each), value: each.value })) : null;
}
