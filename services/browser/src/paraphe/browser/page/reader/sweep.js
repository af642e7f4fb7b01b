// Scrolls through the lists that hold more than they draw, and comes back to a row when it is acted on.
const spots = new Map(); // This maps a ref to the place where a sweep found its control.
const SCROLL_WAIT = { limit: 5000, patience: 5000 };

async function scrollList(list, top, left, thorough) {
  list.down?.scrollTo({ top, behavior: "instant" });
  list.across?.scrollTo({ left, behavior: "instant" });
  if (thorough) await watch.drawn();
  await watch.quiet({ ...SCROLL_WAIT, hasty: !thorough });
}

// Returns whether three consecutive rows read the same, as rows do while they wait for their data.
function hasPlaceholders(lines) {
  const words = lines.map(wordsOf);
  return words.some((each, n) => n > 1 && each === words[n - 1] && each === words[n - 2]);
}

const isSameLine = (a, b) => (a.node === b.node || Math.abs(a.y - b.y) < 4) && wordsOf(a) === wordsOf(b);

async function linesAt(list, top, left, previous) {
  await scrollList(list, top, left, false);
  let lines = drawnRows(list, list.context);
  const isNew = (line) => !previous.some((other) => isSameLine(line, other));
  if (hasPlaceholders(lines) || !lines.some(isNew)) {
    await scrollList(list, top, left, true);
    lines = drawnRows(list, list.context);
  }
  notePurposes(lines);
  for (const line of lines) {
    const spot = { list, top, left, words: wordsOf(line), y: line.y };
    piecesOf(line).filter((piece) => piece.target).forEach((control, nth) => (control.spot = { ...spot, nth }));
  }
  return { lines, added: lines.filter((line) => line.index || isNew(line)) };
}

function stopsAcross({ across }) {
  if (!across) return [0];
  const stops = [];
  const last = across.scrollWidth - across.clientWidth;
  for (let left = 0; left < last; left += across.clientWidth * 0.8) stops.push(left);
  return [...stops, last];
}

// Scrolls through a virtual list and collects its rows, starting where the last sweep of this list stopped.
async function sweepVirtual(list, deadline, mostLines) {
  const { root, down, across } = list;
  const sweep = sweeps.get(root) ?? { lines: [], previous: [], top: 0, complete: false };
  const start = [down?.scrollTop, across?.scrollLeft];
  const enough = sweep.lines.length + mostLines;
  while (!sweep.complete && performance.now() < deadline && sweep.lines.length < enough) {
    for (const left of stopsAcross(list)) {
      const { lines, added } = await linesAt(list, sweep.top, left, sweep.previous);
      sweep.lines = joinRows(insertAfterKnown(sweep.lines, lines, added));
      sweep.previous = lines;
    }
    if (down && isAtEnd(down)) await watch.quiet(SCROLL_WAIT); // Reaching the end may load more rows.
    sweep.complete = !down || isAtEnd(down);
    if (!sweep.complete) sweep.top = nextStop(down, sweep);
  }
  sweeps.set(root, sweep);
  await scrollList(list, ...start, false);
}

const isAtEnd = (scroller) => scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;

// Returns the next position to scroll to. Rows are drawn some way past the view, so the next view can start near the
// last row of an unbroken run.
function nextStop(scroller, { top, previous }) {
  let reached = top + scroller.clientHeight * 0.7;
  for (const y of previous.map((line) => line.y).sort((a, b) => a - b)) {
    if (y > reached && y - reached < 100) reached = y;
  }
  return Math.max(top + scroller.clientHeight * 0.7, reached - 100);
}

// Adds new rows to the known ones, before whatever follows the list in every view, such as its footer.
function insertAfterKnown(known, lines, added) {
  const following = added.length ? lines.slice(lines.indexOf(added.at(-1)) + 1) : [];
  const tail = known.slice(known.length - following.length);
  const hasFooter = following.length && tail.every((line, n) => wordsOf(line) === wordsOf(following[n]));
  return hasFooter ? [...known.slice(0, -following.length), ...added, ...tail] : [...known, ...added];
}

// Scrolls a lazy list to its end repeatedly, until it stops growing or a limit is reached.
async function sweepLazy(scroller, deadline, mostLines) {
  const start = scroller.scrollTop;
  const enough = scroller.scrollHeight + 30 * mostLines;
  let fruitless = 0;
  while (performance.now() < deadline && scroller.scrollHeight < enough) {
    const height = scroller.scrollHeight;
    // A list that is already at its end would get no scroll event, so it is first scrolled up.
    if (isAtEnd(scroller)) await scrollList({ down: scroller }, height - 2 * scroller.clientHeight, 0, false);
    await scrollList({ down: scroller }, height, 0, true);
    // The end is tried three times. A busy page can miss one arrival, and a list that is wrongly reported as whole
    // would lead to a wrong count.
    fruitless = scroller.scrollHeight === height ? fruitless + 1 : 0;
    if (fruitless === 3) {
      exhausted.set(scroller, height);
      break;
    }
  }
  await scrollList({ down: scroller }, start, 0, false);
}

async function sweepPage(page, { limit, mostLines }) {
  const deadline = performance.now() + limit;
  watch.begin();
  for (const field of page.editors) wholeTexts.set(field, wholeText(field));
  for (const list of page.lists) await sweepVirtual(list, deadline, mostLines);
  for (const scroller of page.lazyLists) await sweepLazy(scroller, deadline, mostLines);
  forgetGlimpses();
}

// Scrolls back to a control that a sweep found, and returns its element. Returns null if its row no longer reads the
// same, since the list may have been sorted.
async function returnTo({ list, top, left, words, y, nth }) {
  if (!list.root.isConnected) return null;
  await scrollList(list, top, left, true);
  forgetGlimpses();
  const twins = drawnRows(list, list.context).filter((line) => wordsOf(line) === words);
  const line = twins.length > 1 ? twins.find((each) => Math.abs(each.y - y) < 4) : twins[0];
  return line ? (piecesOf(line).filter((piece) => piece.target)[nth]?.target ?? null) : null;
}
