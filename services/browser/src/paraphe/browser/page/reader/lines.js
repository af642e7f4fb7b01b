// Collects the lines that a walk of the page writes. A line has pieces (texts, controls, marks and frames), or cells
// that have pieces.
class Lines {
  done = [];
  pieces = [];
  node = null; // This is the DOM node at which the current line starts.
  covered = false;

  // With `oneLine`, as in a table's cell, blocks do not start new lines.
  constructor(oneLine = false) {
    this.oneLine = oneLine;
  }

  say(text, node = null) {
    if (node && !this.node && text.trim()) this.node = node;
    if (typeof this.pieces.at(-1) === "string") this.pieces[this.pieces.length - 1] += text;
    else this.pieces.push(text);
  }

  add(piece) {
    this.node ??= piece.target;
    this.pieces.push(piece);
  }

  mark(name, text) {
    this.pieces.push({ mark: name, text });
  }

  get lastText() {
    return typeof this.pieces.at(-1) === "string" ? this.pieces.at(-1) : "";
  }

  endLine() {
    if (this.oneLine) return this.say(APART);
    if (!this.pieces.every(isBlank)) this.done.push({ pieces: this.pieces, node: this.node, covered: this.covered });
    this.pieces = [];
    this.node = null;
  }

  addLine(line) {
    this.endLine();
    if (this.oneLine) this.pieces.push(...piecesOf(line));
    else this.done.push(line);
  }

  // Returns the current position, so that `since` and `backTo` can return to it once an element's content is known.
  place() {
    return { line: this.done.length, pieces: this.pieces, count: this.pieces.length };
  }

  since({ line, pieces, count }) {
    const later = [...this.done.slice(line).map(piecesOf), this.pieces].filter((each) => each !== pieces);
    return [...pieces.slice(count), ...later.flat()];
  }

  backTo({ line, pieces, count }, node) {
    this.done.length = line;
    pieces.length = count;
    this.pieces = pieces;
    this.node = node;
  }

  finish() {
    this.endLine();
    return this.done;
  }
}

const isBlank = (piece) => typeof piece === "string" && !piece.trim();
const isListed = (piece) => Boolean(piece.target) && !piece.unlisted;

function piecesOf(line) {
  if (!line.cells) return line.pieces;
  const pieces = line.cells.flatMap((cell, n) => (n ? [{ mark: "cell" }, ...cell.pieces] : cell.pieces));
  return [...(line.isHeader ? [{ mark: "header" }] : []), ...line.pieces, ...pieces];
}

// Returns the words of a line, without the values and states of its controls.
const wordsOf = (line) => squeeze(piecesOf(line).map((piece) => (typeof piece === "string" ? piece : (piece.name ?? piece.text ?? ""))).join(" "));
