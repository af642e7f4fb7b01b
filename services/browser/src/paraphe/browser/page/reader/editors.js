// Reads and writes rich texts and code editors. A code editor draws its text itself, and receives keys through a
// textarea that is out of sight.
const wholeTexts = new Map();

// Returns the code editor for which `el` is the hidden textarea, or null.
function editorOf(el) {
  if (el.localName !== "textarea" || !el.parentElement) return null;
  const isSpeck = (each) => each.offsetWidth < 12 || each.offsetHeight < 4;
  const style = getComputedStyle(el);
  const unseen = isSpeck(el) || isSpeck(el.parentElement) || style.opacity === "0";
  if (!unseen || style.position !== "absolute" || !isShown(el)) return null;
  const editor = findAround(el.parentElement, (each) => !isSpeck(each));
  const hasOtherField = editor?.querySelectorAll("textarea,input,select").length > 1;
  return editor && editor !== document.body && !hasOtherField ? editor : null;
}

// Returns the elements that draw an editor's lines. What is hidden from screen readers, such as line numbers, is left
// out.
function drawnLines(editor) {
  const lines = [];
  const visit = (el) => {
    const style = getComputedStyle(el);
    const unseen = style.display === "none" || style.visibility !== "visible";
    if (unseen || el.ariaHidden === "true" || el.localName === "textarea") return;
    const blocks = [...el.children].filter((child) => child.matches("div,pre,p"));
    if (blocks.length) blocks.forEach(visit);
    else lines.push(el);
  };
  visit(editor);
  // An empty block is a line only if it has the same class as a block with text. The others are cursors and selections.
  const classes = new Set(lines.filter((line) => line.textContent.trim()).map((line) => line.className));
  return lines.filter((line) => classes.has(line.className));
}

function describeEditor(editor, field, page) {
  const control = describe(field, "textbox", page);
  const lines = drawnLines(editor);
  const drawn = lines.map((line) => line.textContent.replaceAll("\u200b", "").replaceAll("\u00a0", " ")).join("\n");
  control.identity = "editor"; // Its name may include the cursor's position, so it cannot identify the editor.
  control.value = [wholeTexts.get(field) ?? drawn];
  // The field that the editor replaced stays hidden just before it, and has the label.
  const replaced = editor.previousElementSibling;
  if (control.guessed && replaced?.localName === "textarea") control.name = nameOf(replaced, "textbox") || replaced.name;
  control.name ||= givenName(editor) || editor.id || "editor";
  const height = lines.reduce((sum, line) => sum + line.offsetHeight, 0);
  const scrollsFurther = (el) => /auto|scroll/.test(getComputedStyle(el).overflowY) && el.scrollHeight > Math.max(height, editor.offsetHeight) + 120;
  if (!wholeTexts.has(field) && findInside(editor, scrollsFurther)) {
    control.states.push("partly shown");
    page.editors.push(field);
  }
  return control;
}

function selectAll(field) {
  field.focus();
  const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
  sendKey(field, { key: "a", code: "KeyA", keyCode: 65, [modifier]: true });
}

function sendKey(field, key) {
  for (const type of ["keydown", "keyup"]) field.dispatchEvent(new KeyboardEvent(type, { ...key, bubbles: true, cancelable: true }));
}

function clipboardEvent(field, type, text) {
  const clipboardData = new DataTransfer();
  if (text !== undefined) clipboardData.setData("text/plain", text);
  const handled = !field.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true }));
  return { handled, text: clipboardData.getData("text/plain") };
}

// Returns a code editor's whole text by selecting and copying it. The editor puts the text in the event, or in its
// textarea.
function wholeText(field) {
  selectAll(field);
  const text = clipboardEvent(field, "copy").text || field.value;
  // This ends the selection, or the next key would replace the whole text.
  sendKey(field, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 });
  return text;
}

// Replaces a code editor's text by pasting, and returns whether the editor took the paste. Typed text would be indented
// and have its brackets closed.
function pasteOver(field, text) {
  selectAll(field);
  return Boolean(text) && clipboardEvent(field, "paste", text).handled;
}

// Returns a rich text with one line for each paragraph. `innerText` would double the line breaks.
function editableText(el) {
  const collect = (node) => {
    if (isText(node)) {
      const keepsSpaces = getComputedStyle(node.parentElement).whiteSpaceCollapse !== "collapse";
      return keepsSpaces ? node.data : node.data.replace(/[ \t\n]+/g, " ");
    }
    if (!isElement(node) || SKIPPED.has(node.localName) || !isDrawn(node)) return "";
    if (node.localName === "br") return node.nextSibling ? "\n" : "";
    const text = [...node.childNodes].map(collect).join("");
    return isInline(getComputedStyle(node)) ? text : `\0${text || "\u200b"}\0`;
  };
  return collect(el).replace(/^[\0 ]+|[\0 ]+$/g, "").replace(/ ?\0[\0 ]?\0*/g, "\n").replaceAll("\u200b", "");
}

// Selects `part` in a rich text, so that typing replaces it and leaves the formatting around it.
function selectPart(el, part) {
  const walker = document.createTreeWalker(el, NodeFilter.SHOW_TEXT);
  const places = [];
  let letters = "";
  while (walker.nextNode()) {
    for (const match of walker.currentNode.data.matchAll(/\S/g)) {
      places.push([walker.currentNode, match.index]);
      letters += match[0];
    }
  }
  const wanted = part.replace(/\s/g, "");
  const start = letters.indexOf(wanted);
  if (!wanted || start < 0 || letters.includes(wanted, start + 1)) return false;
  const [lastNode, lastOffset] = places[start + wanted.length - 1];
  el.focus();
  getSelection().setBaseAndExtent(...places[start], lastNode, lastOffset + 1);
  return true;
}
