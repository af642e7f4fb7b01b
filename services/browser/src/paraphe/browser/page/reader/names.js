// Names the controls. `nameOf` follows the standard computation of accessible names. `fallbackName` is for controls
// that have none.
const NAMED_BY_CONTENT = /^(button|link|checkbox|radio|switch|tab|menuitem.*|option|treeitem|clickable)$/;
const UNLABELLED_FILE = "Choose File";
const ICON_GLYPHS = /\p{Co}/gu;

function nameOf(el, role) {
  const own = givenName(el) || nativeName(el);
  const content = !own && NAMED_BY_CONTENT.test(role) && !el.matches("input") ? contentName(el, el, false) : "";
  const name = squeeze((own || content).replace(ICON_GLYPHS, ""));
  return name || squeeze(el.getAttribute("title") || el.getAttribute("placeholder"));
}

// Returns whether a name already contains a text, ignoring spaces and ornaments.
function says(name, text) {
  const bare = (words) => words.replace(/[\s×✕✖▾▼*\p{Co}]/gu, "");
  return bare(name).includes(bare(text));
}

// Returns the name that `aria-labelledby` or `aria-label` gives to `el`.
function givenName(el) {
  const labels = el.hasAttribute("aria-labelledby") ? (el.ariaLabelledByElements ?? []) : [];
  const pointed = labels.map((label) => label.ariaLabel || contentName(label, el, !isDrawn(label)));
  return squeeze(pointed.join(" ")) || squeeze(el.getAttribute("aria-label"));
}

const isDrawn = (el) => isShown(el) || getComputedStyle(el).display === "contents";

function nativeName(el) {
  if (el.localName === "input" && /^(button|submit|reset)$/.test(el.type)) {
    const byDefault = { submit: "Submit", reset: "Reset" }[el.type];
    if (el.value.trim() || byDefault) return el.value.trim() || byDefault;
  }
  const labels = [...(el.labels ?? [])].map((label) => label.ariaLabel || contentName(label, el, !isDrawn(label)));
  return squeeze(labels.join(" ")) || el.getAttribute("alt") || (el.matches("input[type=file]:not([title])") ? UNLABELLED_FILE : "");
}

function contentName(el, control, withHidden) {
  const added = (pseudo) => (memory.mayAddText(el) ? generatedText(el, pseudo) : "");
  let name = added("::before");
  for (const child of childrenOf(el)) {
    if (isText(child)) name += child.data;
    else if (isElement(child) && child !== control) name += partOfName(child, control, withHidden);
  }
  return name + added("::after");
}

function partOfName(el, control, withHidden) {
  if (SKIPPED.has(el.localName)) return "";
  if (el.localName === "title") return el.textContent;
  const style = getComputedStyle(el);
  const hidden = style.display === "none" || style.visibility !== "visible" || el.ariaHidden === "true";
  if (hidden && !withHidden) return "";
  let part = embeddedValue(el) ?? (el.ariaLabel || el.getAttribute("alt") || contentName(el, control, withHidden));
  if (!part.trim()) part = el.getAttribute("title") ?? part;
  const runsOn = (style.display === "inline" && el.localName !== "br") || el.localName === "slot";
  return runsOn ? part : ` ${part} `;
}

// Returns the value of a field inside a label, as the 3 in "Every 3 days". Returns null for any other element.
function embeddedValue(el) {
  if (el.localName === "select") return [...el.selectedOptions].map((option) => option.label).join(" ");
  if (!el.matches("textarea,input") || /^(checkbox|radio|file|image)$/.test(el.type)) return null;
  return el.type === "password" ? "" : el.value;
}

function labelInside(el) {
  const labelled = findInside(el, (inner) => inner.matches("[alt]:not([alt='']),[aria-label],[title]:not([title=''])"));
  return labelled && (labelled.getAttribute("alt") || labelled.ariaLabel || labelled.getAttribute("title"));
}

// Returns a substitute name for an icon or for a field with no label.
function fallbackName(el) {
  const label = labelInside(el);
  if (label) return squeeze(label);
  const icon = isField(el) ? "" : iconIn(el);
  if (icon) return `icon ${icon}`;
  if (el.matches("td,th,tr")) return "";
  // A component's own attributes say more than those of its inner parts.
  const host = el.getRootNode().host;
  const outer = host && (host.ariaLabel || host.getAttribute("label") || host.getAttribute("name") || host.id);
  return squeeze(outer || el.getAttribute("name") || el.getAttribute("id") || el.getAttribute("class"));
}

const fileIn = (url) => (/^(blob|data):/.test(url) ? "" : url.split("?")[0].split(/[/#]/).pop().slice(0, 40));

function isPainted(el) {
  return [null, "::before", "::after"].some((pseudo) => {
    const style = getComputedStyle(el, pseudo);
    if (pseudo && style.content === "none") return false;
    const hasContent = pseudo && !/^"\s*"$/.test(style.content);
    return hasContent || style.backgroundImage.includes("url(") || style.maskImage !== "none";
  });
}

function iconElementIn(el) {
  const isIcon = (each) => isShown(each) && (each.matches("svg,img[src],i[class]") || isPainted(each));
  return findInside(el, isIcon) ?? (isIcon(el) ? el : null);
}

const sourceOf = (icon) => icon.getAttribute("src") ?? icon.querySelector("use")?.href.baseVal ?? "";

// Returns what the icon in `el` is called by its attributes, its title, its symbol or its file.
function iconIdentifier(icon, el) {
  const symbol = squeeze((generatedText(icon, "::before") + generatedText(icon, "::after")).replace(ICON_GLYPHS, ""));
  const host = icon.getRootNode().host;
  const attributes = [...icon.attributes, ...(host && holds(el, host) ? host.attributes : [])];
  const given = attributes.find(({ name }) => /^(title|name|icon|data-(icon|testid))$/.test(name))?.value;
  return given || icon.querySelector("title")?.textContent || symbol || fileIn(sourceOf(icon));
}

// Returns words that tell the icon in `el` from other icons, or "" if there is no icon.
function iconIn(el) {
  const icon = iconElementIn(el);
  if (!icon) return "";
  const [said, source] = [iconIdentifier(icon, el), sourceOf(icon)];
  const classes = squeeze(icon.getAttribute("class") || parentOf(icon).getAttribute("class")).slice(0, 60);
  if (said || (classes && !icon.matches("svg,img"))) return squeeze(said || classes);
  // Drawings often share their class or have none, so they are told apart by a digest of their shape. A blob's address
  // changes with each visit, so its class is preferred.
  if (source.startsWith("blob:") && classes && !isCell(el)) return classes;
  const shape = digest(icon.innerHTML + source + getComputedStyle(icon).backgroundImage);
  return squeeze(`${isCell(parentOf(icon)) && !icon.hasAttribute("class") ? "" : classes} ${colourOf(icon)} shape ${shape}`);
}

// Returns "green" or "red" for an SVG of that colour, which is often the only part of its meaning that words can give.
function colourOf(icon) {
  if (icon.localName !== "svg") return "";
  const { fill, stroke } = getComputedStyle(icon.lastElementChild ?? icon);
  const [red, green, blue] = ((stroke === "none" ? fill : stroke).match(/[\d.]+/g) ?? []).map(Number);
  if (green > red + 40 && green > blue + 20) return "green";
  return red > 2 * green && red > 1.5 * blue && red > 120 ? "red" : "";
}

function digest(text) {
  let sum = 0;
  for (const char of text) sum = (sum * 31 + char.codePointAt(0)) % 46649;
  return sum.toString(36);
}
