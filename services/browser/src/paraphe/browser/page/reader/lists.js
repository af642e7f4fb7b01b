// Reads the lists that hold more than they draw. A virtual list draws only the rows in view. A lazy list loads more
// rows when it is scrolled to its end.
const sweeps = new Map(); // This maps a list's root to the lines that were found by scrolling through it.
// This maps a scroller to the height at which reaching its end loaded nothing more.
const exhausted = new WeakMap();
const SHORTEST_LAZY_LIST = 8;

const isPageScroller = (el) => el === document.scrollingElement;
const hearsScrolling = (el) => (isPageScroller(el) ? [window, document] : [el]).some((each) => listensFor(each, "scroll"));
const topOf = (scroller) => (isPageScroller(scroller) ? 0 : scroller.getBoundingClientRect().top) - scroller.scrollTop;

function scrollsDown(el) {
  if (!el.clientHeight || el.scrollHeight <= el.clientHeight + 20 || isField(el)) return false;
  const { overflowY } = getComputedStyle(el);
  return isPageScroller(el) || /auto|scroll/.test(overflowY) || (overflowY === "hidden" && hearsScrolling(el));
}

const scrollsAcross = (el) => el.clientWidth && el.scrollWidth > el.clientWidth + 20 && getComputedStyle(el).overflowX !== "visible";

// Returns whether a long stretch of the scroller's content is blank, as it is where rows are not drawn.
function hasBlankStretch(scroller) {
  const isContent = (el) => el.matches("img,canvas,svg,iframe,video,input,textarea,select") ||
    childrenOf(el).some((child) => isText(child) && child.data.trim());
  const origin = topOf(scroller);
  const boxes = descendantsOf(scroller).filter(isContent).map((el) => el.getBoundingClientRect());
  const drawn = boxes.filter((box) => box.height).sort((a, b) => a.top - b.top);
  const rowHeight = drawn[drawn.length >> 1]?.height;
  const least = isPageScroller(scroller) ? scroller.clientHeight : Math.max(4 * rowHeight, 100);
  let reached = origin;
  for (const box of [...drawn, { top: origin + scroller.scrollHeight }]) {
    if (drawn.length >= 5 && box.top - reached > least) return true;
    reached = Math.max(reached, box.bottom);
  }
  return false;
}

// If `el` has rows or columns that are not drawn, returns it with the scrollers that reveal them. Returns null
// otherwise.
function virtualList(el) {
  if (!isGrid(el) || el.localName === "table") {
    const scroller = el === document.body ? document.scrollingElement : el;
    const isVirtual = scroller && hearsScrolling(scroller) && scrollsDown(scroller) && hasBlankStretch(scroller);
    return isVirtual ? { root: el, down: scroller } : null;
  }
  const parts = [el, ...descendantsOf(el)];
  const holdsData = (each) => findInside(each, (inner) => /^(grid)?cell$/.test(roleAttribute(inner)));
  const rowsDrawn = new Set(parts.filter((each) => roleAttribute(each) === "row").map((row) => row.ariaRowIndex ?? row));
  const columnsDrawn = new Set(parts.filter((each) => roleAttribute(each) === "gridcell").map((cell) => cell.ariaColIndex));
  const down = parts.find((each) => hearsScrolling(each) && scrollsDown(each) && holdsData(each));
  const lacksColumns = !columnsDrawn.has(null) && Number(el.ariaColCount) > columnsDrawn.size;
  const across = lacksColumns ? parts.find((each) => scrollsAcross(each) && holdsData(each)) : undefined;
  const lacksRows = down && (Number(el.ariaRowCount) > rowsDrawn.size || hasBlankStretch(down));
  return lacksRows || across ? { root: el, down, across } : null;
}

// Returns whether scrolling may load more rows. No attribute says so, so it is guessed when something watches the
// scroller's end come into view, or listens to the scrolling of a long list.
function mayLoadMore(scroller) {
  if (!scroller || !(hearsScrolling(scroller) || watch?.hasSentinels) || !scrollsDown(scroller)) return false;
  if (exhausted.get(scroller) === scroller.scrollHeight) return false;
  const end = topOf(scroller) + scroller.scrollHeight;
  const isNearEnd = (el) => Math.abs(end - el.getBoundingClientRect().bottom) < Math.min(scroller.clientHeight, 400);
  const isOwn = (el) => findAround(el, (each) => each === scroller || (each !== document.body && scrollsDown(each))) === scroller;
  const isLongList = (el) => el.childElementCount >= SHORTEST_LAZY_LIST && isNearEnd(el) && isList(el) && isOwn(el);
  const isSentinel = (el) => watch.sentinels.has(el) && isNearEnd(el) && isOwn(el);
  if (findInside(scroller, isSentinel)) return true;
  return hearsScrolling(scroller) && (isLongList(scroller) || Boolean(findInside(scroller, isLongList)));
}

function verticalPlace(line, scroller) {
  if (!line.node || !scroller) return 0;
  const el = isText(line.node) ? line.node.parentElement : line.node;
  return el ? el.getBoundingClientRect().top - topOf(scroller) : 0;
}

// Returns the lines that the list draws now, from top to bottom. Recycled rows may be in any order in the document.
function drawnRows(list, context) {
  const out = new Lines();
  out.covered = context.covered;
  memory.itemNumbers.clear(); // Scrolling may have drawn the same elements for other items.
  walkChildren(list.root, { ...context, inVirtualList: true, sweeping: list.root }, out);
  const view = {};
  const lines = out.finish().map((line) => ({ ...line, view, y: verticalPlace(line, list.down) }));
  // An element that is drawn again for another row must not keep its ref, even under the same name.
  for (const line of list.down ? lines : []) {
    const place = line.index ?? Math.round(line.y);
    piecesOf(line).filter((piece) => piece.target).forEach((control) => (control.identity = `${control.name} ${place}`));
  }
  const isRecycled = (line) => line.node && findAround(line.node, (each) => isElement(each) && each.style?.cssText.match(/translate|absolute/));
  const placed = lines.filter(isRecycled).sort((a, b) => Math.round((a.y - b.y) / 12));
  return lines.map((line) => (isRecycled(line) ? placed.shift() : line));
}

// Writes the rows of a virtual list that are known so far, followed by a notice if others remain unread.
function readVirtualList(list, context, out) {
  const sweep = sweeps.get(list.root);
  const lines = joinRows(sweep?.lines ?? drawnRows(list, context));
  lines.forEach((line) => out.addLine(line));
  if (sweep?.complete) return;
  context.page.lists.push({ ...list, context });
  const headers = lines.filter((line) => line.isHeader).length;
  const shown = lines.filter((line) => line.cells).length - headers;
  const total = Number(list.root.ariaRowCount) - headers;
  out.mark("undrawn");
  Object.assign(out.pieces.at(-1), { shown, total: total > 0 ? total : null, columns: Boolean(list.across) && !sweep });
  out.endLine();
}
