// Reads each row of a table as one line, whether it is a <tr>, has the role `row`, or is drawn in several parts.
const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const isCell = (el) => el.matches("td,th") || CELLS.has(roleAttribute(el));
const isGrid = (el) => el.localName === "table" || /^(grid|treegrid|table)$/.test(roleAttribute(el));

// Returns the cells of `el`, or none if it is not a row. A <tr> that holds a table is only layout, and is not a row.
function cellsOf(el, style, context) {
  if (el.localName === "tr" && !el.querySelector("table")) return [...el.children].filter(isCell);
  if (roleAttribute(el) === "row") return findInside(el, isCell) ? unwrappedCells(el) : [];
  // The rows of a virtual list often have no role: they are low boxes, with their parts side by side.
  const sideBySide = /flex|grid/.test(style.display) && style.flexDirection === "row" && el.offsetHeight < 80;
  const hasLooseText = () => childrenOf(el).some((child) => isText(child) && child.data.trim());
  return context.inVirtualList && sideBySide && el.childElementCount > 1 && !hasLooseText() ? elementsOf(el) : [];
}

function unwrappedCells(el) {
  return elementsOf(el).flatMap((child) => {
    if (isCell(child)) return [child];
    if (findInside(child, isCell)) return unwrappedCells(child);
    return child.textContent.trim() || roleOf(child) || findInside(child, roleOf) ? [child] : [];
  });
}

// Returns the line of one row. `context.spans` holds, for each column, how many more rows a cell from above covers.
function readRow(row, cellElements, context) {
  const { spans } = context;
  const cells = [];
  const fillSpanned = () => {
    while (spans[cells.length] > 0) {
      spans[cells.length]--;
      cells.push({ pieces: [{ mark: "same" }] });
    }
  };
  // A ref for each cell of a grid would double its size, so only the row that has the focus gets them.
  const hasFocus = cellElements.some((cell) => roleAttribute(cell) === "gridcell" && holds(cell, context.page.focused));
  const inner = { ...context, inVirtualList: false, inList: hasFocus, delegated: hasFocus ? ["click"] : [] };
  for (const el of cellElements.filter((each) => getComputedStyle(each).display !== "none")) {
    fillSpanned();
    for (let n = 0; n < (el.colSpan ?? 1); n++) {
      spans[cells.length] = (el.rowSpan ?? 1) - 1;
      const column = el.ariaColIndex ? Number(el.ariaColIndex) + n : undefined;
      cells.push({ column, pieces: n ? [] : readCell(el, inner) });
    }
  }
  fillSpanned();
  const isTitle = (el) => el.localName === "th" || roleAttribute(el) === "columnheader";
  const isHeader = cellElements.some(isTitle) && cellElements.every((el) => isTitle(el) || !el.textContent.trim());
  return { pieces: [], cells, isHeader, index: Number(row.ariaRowIndex) || undefined, node: row, covered: context.covered };
}

function readCell(el, context) {
  const out = new Lines(true);
  out.covered = context.covered;
  walk(el, context, out);
  const icon = out.pieces.every(isBlank) && iconIn(el);
  if (icon) out.mark("icon", { true: "checked", false: "unchecked" }[el.ariaChecked] ?? icon);
  if (/scending/.test(el.ariaSort)) out.mark(el.ariaSort);
  return out.pieces;
}

// Joins the parts of each numbered row (pinned columns are drawn apart), and puts rows and cells in their order.
function joinRows(lines) {
  const rows = new Map();
  for (const line of lines.filter((each) => each.index)) {
    const row = rows.get(line.index) ?? { ...line, cells: [] };
    const redrawn = (cell) => line.cells.some((other) => other.column && other.column === cell.column);
    const isNumbered = line.cells.every((cell) => cell.column);
    const kept = !isNumbered && line.view !== row.view ? [] : row.cells.filter((cell) => !redrawn(cell));
    row.cells = [...kept, ...line.cells].sort((a, b) => (a.column && b.column ? a.column - b.column : 0));
    row.view = line.view;
    rows.set(line.index, row);
  }
  if (!rows.size) return lines;
  const first = lines.findIndex((line) => line.index);
  const ordered = [...rows.values()].sort((a, b) => a.index - b.index);
  return [...lines.slice(0, first), ...ordered, ...lines.slice(first).filter((line) => !line.index)];
}
