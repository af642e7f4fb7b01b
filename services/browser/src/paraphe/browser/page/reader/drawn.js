// Finds what a style sheet adds to the meaning of a text: the characters that it draws, the gaps that it leaves, and
// the way in which it strikes, raises or reverses.
const WORD_OR_TICK = /[\p{L}\p{N}✓✔✗✘✕✖☑☒✅❌]/u;
const SIGNS_ALONE = /^[\p{Sc}\p{Pd}−+±%‰()<>≤≥≈~.,:/▲▼↑↓\s]+$/u;
const PSEUDO_ELEMENT = /::?(before|after)\b/g;
const PART_OF_NUMBER = /^[\d.,%+−\p{Sc}-]{1,12}$/u;
const NARROWEST_GAP = 3;
// This stands in a text where two things are drawn apart, until `withGapsSpelt` decides how to write it.
const APART = "\u2029";

// Writes each gap as a space, or as a dot between two digits, since "12 345" would read as one number.
const withGapsSpelt = (text) => (text.includes(APART) ? text.replace(/(?<=\d) ?\u2029\s*(?=[-−+]?\d)/g, " · ").replaceAll(APART, " ") : text);

// Returns the selectors of the elements to which a sheet adds text. Returns null if that cannot be told from the sheet.
const selectorsOfText = rememberingBySheet(({ rules, isWhole }) => {
  if (!isWhole || rules.some((rule) => rule.cssRules?.length || /:scope|&/.test(rule.selectorText))) return null;
  const addsText = ({ style }) => !/^(none|normal|"[\s\p{Co}]*")?$/u.test(style.content);
  const selectors = rules.filter(addsText).map((rule) => rule.selectorText);
  return selectors.map((selector) => selector.replace(PSEUDO_ELEMENT, ":where(*)"));
});

// Returns a test of whether CSS may add text to an element. Asking each element for its style would be slow.
function textAdders() {
  const bySheet = [...document.styleSheets, ...document.adoptedStyleSheets].map(selectorsOfText);
  if (bySheet.includes(null)) return () => true;
  try {
    const matching = new Set(bySheet.flatMap((selectors) => (selectors.length ? [...document.querySelectorAll(selectors.join())] : [])));
    return (el) => matching.has(el) || Boolean(el.shadowRoot || el.assignedSlot) || el.getRootNode() !== document;
  } catch {
    return () => true; // A sheet has a selector that only a sheet may hold.
  }
}

const textOrValue = (node) => (node ? String(node.localName === "input" ? node.value : node.textContent).trim() : "");

function siblingWithText(node, step) {
  do node = node[step];
  while (node && !textOrValue(node));
  return node;
}

// Returns whether two boxes that stand side by side are drawn as one number, as the digits of a counter may be.
function areOneNumber(left, right) {
  const isPart = (el) => el.childElementCount < 2 && !isCell(el) && PART_OF_NUMBER.test(el.textContent) && !roleOf(el);
  if (!left || !right || left.nextSibling !== right || !isPart(left) || !isPart(right)) return false;
  const [a, b] = [left, right].map((el) => boxesOfText([el, ...descendantsOf(el)].flatMap(childrenOf).find(isText))[0]);
  return Boolean(a && b) && Math.abs(b.left - a.right) < NARROWEST_GAP && Math.abs(a.top - b.top) < 1 && Math.abs(a.height - b.height) < 1;
}

// Returns the text that CSS draws before or after an element, if it says something. An ornament is only a space.
function drawnText(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  if (!style.content.includes('"') || style.display === "none" || style.visibility !== "visible" || style.opacity === "0") return "";
  if (style.content.includes("counter")) return " "; // No script can read a counter's value.
  const text = stringsIn(partsOfContent(style.content)[0]).replace(ICON_GLYPHS, "");
  const isBesideDigit = [el, siblingWithText(el, "previousSibling"), siblingWithText(el, "nextSibling")].some((node) => /\d/.test(textOrValue(node)));
  const isOwnValue = !el.textContent.trim() && isCell(el);
  const isWords = WORD_OR_TICK.test(text) && !(el.firstChild && isIconFont(style));
  if (!isWords && !(SIGNS_ALONE.test(text) && (isBesideDigit || isOwnValue))) return text && " ";
  return /\p{L}{2}/u.test(text) || !isInline(style) ? `${APART}${text}${APART}` : text;
}

// Returns the texts to write before and after an element's content. `before` is the text that precedes it on its line.
function textsAround(el, style, before, mayAddText) {
  const [opening, closing] = typographyOf(el, style, before);
  const [left, right] = style.display === "inline" ? gapsAround(style) : ["", ""];
  const [prefix, suffix] = mayAddText ? [drawnText(el, "::before"), drawnText(el, "::after")] : ["", ""];
  const isMarked = opening && el.textContent.trim();
  return isMarked ? [left + opening + prefix, suffix + closing + right] : [left + markerOf(el, style) + prefix, suffix + right];
}

// Returns what separates an inline element from the text on each side. A narrow gap may only group a number's digits.
function gapsAround(style) {
  if (style.fontSize === "0px" || style.opacity === "0" || style.color === "rgba(0, 0, 0, 0)") return [APART, APART]; // Unseen text must not join a value.
  return ["Left", "Right"].map((side) => {
    const width = parseFloat(style[`margin${side}`]) + parseFloat(style[`padding${side}`]);
    return width > 0.4 * parseFloat(style.fontSize) ? APART : width >= NARROWEST_GAP ? " " : "";
  });
}

// Returns the number or the text that a list draws before an item. A bullet says nothing.
function markerOf(el, style) {
  if (style.display !== "list-item") return "";
  if (style.listStyleType.startsWith('"')) return stringsIn(style.listStyleType);
  const list = el.parentElement;
  if (style.listStyleType !== "decimal" || list?.localName !== "ol") return "";
  if (!memory.itemNumbers.has(el)) numberItems(list, el);
  return `${memory.itemNumbers.get(el)}. `;
}

// Notes the numbers of all the items of a list at once, since counting them again for each would be slow.
function numberItems(list, wanted) {
  const items = [...list.children].filter((item) => item.localName === "li" && isShown(item));
  const step = list.reversed ? -1 : 1;
  let number = (list.reversed && !list.hasAttribute("start") ? items.length : list.start) - step;
  memory.itemNumbers.set(wanted, number); // It keeps this number if it is not among the items that count.
  for (const item of items) {
    number = item.hasAttribute("value") ? item.value : number + step;
    memory.itemNumbers.set(item, number);
  }
}

// Returns the signs to put before and after text that is struck, inserted, raised or lowered. "m2" and "1er" read well
// without them, but "1250" for 12 and a raised 50 does not.
function typographyOf(el, style, before) {
  const isStruck = (each) => each.textDecorationLine.includes("line-through");
  if (el.localName === "del" || isStruck(style) || (style.display === "table-cell" && isStruck(getComputedStyle(el.parentElement)))) return ["~~", "~~"];
  if (el.localName === "ins") return ["++", "++"];
  if (!/\d/.test(before.at(-1) ?? "") || !/^[-−\d]/.test(el.textContent)) return ["", ""];
  const isShifted = style.position === "relative" && parseFloat(style.top) < -2;
  const isRaised = el.localName === "sup" || isShifted || (style.display === "inline" && /super|top|^[1-9]/.test(style.verticalAlign));
  return [isRaised ? "^" : el.localName === "sub" || style.verticalAlign === "sub" ? "_" : "", ""];
}

// Returns the text that a person reads in `el`, with signs for the typography that changes its meaning.
function shownText(el) {
  const collect = (node, before) => {
    if (isText(node)) return node.data;
    if (!isElement(node) || SKIPPED.has(node.localName) || node.matches("title,desc,select,textarea")) return "";
    const style = getComputedStyle(node);
    if (style.display === "none" || style.visibility !== "visible") return "";
    let text = "";
    for (const child of childrenOf(node)) text += collect(child, text || before);
    // An element with no text of its own is an icon, unless it stands among texts.
    const mayAddText = (text.trim() || (node !== el && /\d/.test(el.textContent) && !ligatureOf(node))) && memory.mayAddText(node);
    const [opening, closing] = node === el && style.display === "list-item" ? ["", ""] : textsAround(node, style, before, mayAddText);
    text = opening + text + closing;
    if (isInline(style) && node.localName !== "br") return text;
    return (areOneNumber(node.previousElementSibling, node) ? "" : APART) + text + (areOneNumber(node, node.nextElementSibling) ? "" : APART);
  };
  return squeeze(withGapsSpelt(collect(el, "")));
}
