// Computes the names that version 0.1 gave to controls. Steps in users' files hold them, so these rules must not
// change.
const FORMER_NESTED = "a[href],button,input,select,textarea,iframe,table,[onclick],[contenteditable]";
const FORMER_PARTS = `${FORMER_NESTED},[role]:not(svg,[role=img],[role=presentation],[role=none])`;

function wasClickable(el, style, inPointer) {
  if (el.localName === "body" || (el.localName === "label" && el.control)) return false;
  if (style.cursor === "pointer" && !inPointer) return true;
  return listensFor(el, "click") && !el.querySelector(`${FORMER_NESTED},[role]`);
}

// Returns a control's former name, and `isLeaf`, which says that nothing inside the control had a ref of its own.
function formerControl(el, role) {
  const isField = el.matches("input,select,textarea");
  const hasValue = !isField && /textbox|searchbox|combobox|slider|spinbutton/.test(role);
  const hasParts = el.shadowRoot || el.querySelector(FORMER_PARTS) || el.localName === "tr";
  const isLeaf = isField || (hasValue && el.isContentEditable) || !hasParts;
  const ids = el.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const pointed = ids.map((id) => el.getRootNode().getElementById(id)?.textContent ?? "").join(" ");
  let name = squeeze(pointed) || squeeze(el.getAttribute("aria-label"));
  name ||= squeeze([...(el.labels ?? [])].map(formerLabel).join(" "));
  if (isField && role === "button" && el.type !== "file") name ||= el.value || el.type;
  if (!isField && !hasValue && isLeaf) name ||= textOf(el);
  if (isLeaf) name ||= formerFallback(el);
  return { name, isLeaf };
}

function formerLabel(node) {
  if (isText(node)) return node.data;
  if (!isElement(node) || node.matches("select,textarea,script,style") || !isShown(node)) return "";
  return [...node.childNodes].map(formerLabel).join("");
}

function formerFallback(el) {
  const first = (from, ...names) => names.map((name) => from.getAttribute(name)).find(Boolean);
  const inner = el.querySelector("[alt]:not([alt='']),[aria-label],[title],svg title");
  const innerName = inner && (first(inner, "alt", "aria-label", "title") || inner.textContent);
  const icon = el.querySelector("i[class],span[class],svg[class],img[src],use");
  const file = icon && (first(icon, "href", "src") ?? "").split("/").pop().slice(0, 40);
  const iconName = icon && `icon ${icon.getAttribute("class") ?? file}`;
  return squeeze(first(el, "title", "placeholder", "alt") || innerName || iconName || first(el, "name", "id", "class"));
}
