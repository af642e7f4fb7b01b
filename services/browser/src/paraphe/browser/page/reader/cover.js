// Finds what is behind a dialog. A dialog that is not a <dialog> is recognised by its backdrop, which is a layer over
// the whole window that takes the clicks.
const BEHIND_DIALOG = "the page behind is inactive until this dialog closes";

function fillsWindow(el) {
  const { position, zIndex } = getComputedStyle(el);
  if (!/fixed|absolute/.test(position) || Number(zIndex) < 0) return false;
  const box = el.getBoundingClientRect();
  return box.left <= 2 && box.top <= 2 && box.right >= innerWidth - 20 && box.bottom >= innerHeight - 20;
}

function findBackdrop() {
  const corners = [[3, 3], [innerWidth - 22, 3], [3, innerHeight - 22], [innerWidth - 22, innerHeight - 22]];
  const layers = corners.map(([x, y]) => findAround(elementAt(x, y), fillsWindow));
  // A drawer or a toast may stand over two of the corners.
  return layers.find((layer) => layer && layers.filter((other) => other === layer).length >= 2) ?? null;
}

// Returns whether the mouse cannot reach `el`. `context.covered` says the same of its parent.
function isCovered(el, style, context) {
  const { backdrop } = context.page;
  if (el.inert) return true;
  if (!context.covered || !backdrop) return context.covered;
  if (el === backdrop || /^(alert|status)$/.test(roleAttribute(el))) return false;
  const isLayer = style.position !== "static" || style.zIndex !== "auto" || style.transform !== "none";
  const mayBeAbove = isLayer || roleOf(el) || parentOf(el) === parentOf(backdrop);
  if (!mayBeAbove || holds(el, backdrop)) return true;
  const point = middleOf(el.getBoundingClientRect());
  if (point) return !isHitOn(el, elementAt(point.x, point.y));
  return !(Number(style.zIndex) > (Number(getComputedStyle(backdrop).zIndex) || 0));
}

// Leaves out the lines that are behind a dialog. Their controls stay as unlisted ones, because a step's `nth` counts
// them among the controls of the same name.
function withoutCovered(lines, page) {
  const controlsIn = (line) => piecesOf(line).filter((piece) => piece.target && !piece.unlisted);
  const behind = lines.filter((line) => line.covered);
  if (!behind.some((line) => controlsIn(line).length)) return lines;
  if (!lines.some((line) => !line.covered && controlsIn(line).some((control) => control.target !== page.backdrop))) {
    behind.flatMap(controlsIn).forEach((control) => control.states.push("covered"));
    return lines;
  }
  const unlist = (line) => ({ pieces: piecesOf(line).filter((piece) => piece.target).map((piece) => ({ ...piece, unlisted: true })) });
  const notice = page.backdrop ? BEHIND_DIALOG : "an inactive part of the page is left out";
  return [...lines.map((line) => (line.covered ? unlist(line) : line)), { pieces: [{ mark: notice }] }];
}
