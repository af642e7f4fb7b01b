// Puts an icon into words, from its ligature, its attributes, its file or its classes.
const LIGATURE = /^[a-z][a-z0-9_]+$/;

// Returns the word that an icon font draws as one picture in `el`, or "". The font is judged by how it is declared,
// because a font from another origin may not have loaded.
function ligatureOf(el) {
  if (el.firstElementChild) return "";
  const text = el.textContent.trim();
  if (text && !LIGATURE.test(text)) return "";
  const pseudo = text ? null : ["::before", "::after"].find((each) => LIGATURE.test(generatedText(el, each).trim()));
  if (pseudo === undefined) return "";
  return isIconFont(getComputedStyle(el, pseudo)) ? text || generatedText(el, pseudo).trim() : "";
}

function isIconFont({ fontFamily, fontFeatureSettings }) {
  const family = fontFamily.split(",")[0];
  const isOwnFont = fontFeatureSettings.includes('"liga"') && !getComputedStyle(document.body).fontFamily.startsWith(family);
  return isOwnFont || /icon|symbol|glyph/i.test(family);
}

const ligaturesIn = (el) => [el, ...descendantsOf(el)].map(ligatureOf).filter(Boolean);

// Returns the text that a person reads as words in `el`, which leaves out the ligatures.
function wordsIn(el) {
  const collect = (node) => {
    if (isText(node)) return node.data;
    if (!isElement(node) || SKIPPED.has(node.localName) || node.matches("svg,select,textarea")) return "";
    const style = getComputedStyle(node);
    if (style.display === "none" || style.visibility !== "visible" || ligatureOf(node)) return "";
    const text = childrenOf(node).map(collect).join("");
    return style.display === "inline" && node.localName !== "br" ? text : ` ${text} `;
  };
  return squeeze(collect(el));
}

// Returns a text that was read from `el` without the ligatures that it took in.
function withoutLigatures(text, el) {
  const ligatures = ligaturesIn(el);
  const words = ligatures.length ? wordsIn(el) : "";
  for (const ligature of ligatures.sort((a, b) => b.length - a.length)) {
    if (text.split(ligature).length <= words.split(ligature).length) continue;
    const alone = new RegExp(`\\b${ligature}\\b`);
    text = text.replace(alone.test(text) ? alone : ligature, " ");
  }
  return squeeze(text);
}

// Turns an identifier such as `arrow_back`, `EditIcon` or `icon-edit.svg` into a name. Parts with digits are sizes or
// digests, and are left out.
function identifierAsWords(identifier) {
  const parts = identifier.replace(/\.\w+$/, "").replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^\p{L}\d]+/u);
  const words = parts.filter((part) => part && !/\d|^(icons?|svg)$/.test(part)).join(" ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

// Returns what an element's classes say that it pictures. An icon set has a prefix, which is the word "icon" or starts
// another class, as in `fa fa-edit`. The set's other classes give a style, which comes first, or a size, which is short.
function pictureInClasses(el) {
  const classes = [...el.classList];
  const isOfSet = (name, prefix) => classes.some((other) => other !== name && other.startsWith(prefix));
  const pictures = classes.map((name) => {
    const [, prefix, rest] = name.match(/^([a-z]+)[-_]+(.+)$/i) ?? [];
    const besideIcon = name.match(/icons?[-_]+(.+)$/i) ?? name.match(/^(\w{3,})[-_]icon$/i);
    const isSet = prefix && el.matches("i,span,svg") && (isOfSet(name, prefix) || (el.localName === "i" && classes.length === 1));
    return identifierAsWords(besideIcon?.[1] ?? (isSet ? rest : ""));
  });
  return pictures.findLast((words) => words.length > 2) ?? pictures.find(Boolean) ?? "";
}

// Returns the words for the icon that `el` shows, or "" if nothing in the page describes it.
function iconAsWords(el) {
  const [ligature] = ligaturesIn(el);
  if (ligature) return identifierAsWords(ligature);
  const icon = iconElementIn(el);
  let words = icon ? identifierAsWords(iconIdentifier(icon, el)) : "";
  for (let each = icon; each && !words && holds(el, each); each = parentOf(each)) words = pictureInClasses(each);
  return words;
}
