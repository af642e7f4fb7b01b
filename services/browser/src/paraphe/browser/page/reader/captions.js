// Finds the caption of a field: a text that stands beside it or above it, which the markup does not tie to it.
const LONGEST_CAPTION = 60;
const MOST_WRAPPERS = 8;
const NARROWEST_PICKER = 120;
const PICKER_PADDING = 48;

const isBox = (role) => /^(checkbox|radio|switch)$/.test(role);
const isEntry = (el) => (isField(el) ? !/^(hidden|button|submit|reset|image)$/.test(el.type) : hasValue(roleOf(el) ?? "")) && isShown(el);
const isOrHolds = (node, test) => isElement(node) && (test(node) || Boolean(findInside(node, test)));
const isMarkedAsLabel = (el) => (el.localName === "label" ? !el.control : /label/i.test(el.getAttribute("class")));
const isHeading = (el) => el.matches("h1,h2,h3,h4,h5,h6,legend,caption") || roleAttribute(el) === "heading";

// Returns the nearest sibling of `el`, before or after it, that has words or is a field.
function neighbourOf(el, direction) {
  const step = direction < 0 ? "previousSibling" : "nextSibling";
  for (let node = el[step]; node; node = node[step]) {
    const text = isText(node) || isElement(node) ? wordsIn(node) : "";
    if (/\p{L}/u.test(text) || isOrHolds(node, isEntry)) return { node, text };
  }
  return null;
}

// Returns the caption of a field, with the element that holds both (`group`), and whether the markup calls it a label
// (`isSure`). Returns null if there is none. A box to tick usually has its caption after it.
function captionOf(field, role) {
  const isRival = (el) => isEntry(el) && !holds(field, el) && !holds(el, field);
  let el = field;
  for (let level = 0; level < MOST_WRAPPERS && el !== document.body && parentOf(el); level++) {
    for (const direction of isBox(role) ? [1, -1] : [-1]) {
      const { node, text } = neighbourOf(el, direction) ?? {};
      if (!node) continue;
      const isSure = isOrHolds(node, isMarkedAsLabel);
      const isOther = (each) => isEntry(each) || (each.localName === "label" && each.control && each.control !== field) || each.localName === "legend";
      const isCaption = text.length <= LONGEST_CAPTION && !isOrHolds(node, isOther) && (isSure || !isOrHolds(node, (each) => isInteractive(each) || isHeading(each)));
      if (isCaption) return { text: text.replace(/^[\s*]+|[\s:*]+$/g, ""), node, isSure, group: parentOf(el) };
      if (direction < 0) return null;
    }
    el = parentOf(el);
    if (el.matches("form,tr") || findInside(el, isRival)) return null;
  }
  return null;
}

// Returns the label of the concealed <select> for which a widget stands, with that widget as its `group`. Returns null if
// `el` is in no such widget.
function captionOfStandIn(el) {
  for (let level = 0; el && level < MOST_WRAPPERS; level++, el = parentOf(el)) {
    const list = el.previousElementSibling;
    if (list?.localName !== "select") continue;
    const text = (list.ariaHidden === "true" || !isShown(list)) && !isField(el) && (givenName(list) || nativeName(list));
    return text ? { text, group: el } : null;
  }
  return null;
}

// Returns the caption of a button that is drawn as a field and shows a chosen value, such as a date. Returns null for
// an ordinary button, whose text is centred or fills it, or which does not have a label to itself.
function captionOfPicker(el) {
  if (el.offsetWidth < NARROWEST_PICKER || el.offsetHeight > 80) return null;
  const caption = captionOf(el, "button");
  if (!caption?.isSure || wordsIn(caption.group) !== squeeze(`${wordsIn(caption.node)} ${wordsIn(el)}`)) return null;
  const first = [el, ...descendantsOf(el)].flatMap(childrenOf).find((node) => isText(node) && node.data.trim());
  if (!first) return caption;
  const range = document.createRange();
  range.selectNode(first);
  const [text, box] = [range.getBoundingClientRect(), el.getBoundingClientRect()];
  const [near, far] = [text.left - box.left, box.right - text.right].sort((a, b) => a - b);
  return near < PICKER_PADDING && far > near + PICKER_PADDING ? caption : null;
}
