// Finds where each control stands: in which row, list item or card, and under which heading. A step uses these to tell
// namesakes apart.
const LONGEST_ROW_NAME = 80;
const MOST_ROW_NAMES = 10;
const LONGEST_CARD = 600;
const MOST_BESIDE_HEADING = 60;

// Returns how well a text names a record, from 0 for a reference such as "ORD-12" to 3 for an amount or a date.
function kindOfText(text) {
  if (/^(#|\p{L}[\p{L}_./-]*)\d[\w./-]*$/u.test(text) && text.length <= 24) return 0;
  if (/@|:\/\//.test(text)) return 2;
  return /\p{L}{3}|\p{Lo}/u.test(text) && !/\d\D+\d/.test(text) ? 1 : 3;
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

// Returns the names of each of these rows, the most identifying first, and its texts that are in no field. A row is a list
// of texts, each with its `column`, and with `isTitle` if it is a link or a heading, or `isValue` if it is in a field.
function placesOfRows(rows) {
  const rowsWith = tally(rows.flatMap((row) => [...new Set(row.map(({ text }) => text))]));
  const repeatsIn = tally(rows.flat().filter(({ text }) => rowsWith.get(text) > 1).map(({ column }) => column));
  const faultsOf = ({ text, column, isTitle, isValue }) =>
    [rowsWith.get(text) > 1, Boolean(isValue), repeatsIn.get(column) > Math.max(2, rows.length / 3), kindOfText(text), !isTitle, text.length > 40, !text.includes(" ")];
  return rows.map((row) => {
    const usable = row.filter(({ text }) => /[\p{L}\p{N}]/u.test(text) && text.length <= LONGEST_ROW_NAME);
    const ranked = usable.map((each) => ({ text: each.text, rank: Number(faultsOf(each).map(Number).join("")) }));
    const rowNames = [...new Set(ranked.sort((a, b) => a.rank - b.rank).map(({ text }) => text))].slice(0, MOST_ROW_NAMES);
    return { rowNames, rowTexts: row.filter(({ text, isValue }) => text && !isValue).map(({ text }) => text) };
  });
}

// Returns the texts of a table's cell. A button or an icon says what can be done to a record, and not which it is.
function textsOfCell(cell, column) {
  return cell.pieces.flatMap((piece) => {
    if (typeof piece === "string") return { text: squeeze(withGapsSpelt(piece)), column };
    if (!isListed(piece) || piece.purpose.isIcon) return [];
    if (piece.value) return { text: squeeze(piece.value[0]), column, isValue: true };
    const isText = /^(link|clickable)$/.test(piece.role) && !piece.guessed && !piece.nameless;
    return isText ? { text: piece.purpose.name ?? piece.name, column, isTitle: piece.role === "link" } : [];
  });
}

// Returns the place of each control of the tables in these lines: its row's names, and its column's title.
function placesInTables(lines) {
  const tables = [];
  lines.forEach((line, n) => {
    if (!line.cells) return;
    if (line.isHeader || !tables.length || !lines[n - 1].cells) tables.push({ header: line.isHeader ? line : null, rows: [] });
    if (!line.isHeader) tables.at(-1).rows.push(line);
  });
  const places = new Map();
  const wordsOfPiece = (piece) => (typeof piece === "string" ? piece : piece.role && !piece.guessed && !piece.purpose.isIcon && !isBox(piece.role) ? (piece.purpose.name ?? piece.name) : "");
  for (const { header, rows } of tables) {
    if (header) controlsOn(header).forEach((control) => places.set(control, { isHeader: true }));
    if (!rows.some((row) => controlsOn(row).length)) continue;
    const titles = header?.cells.map((cell) => squeeze(cell.pieces.map(wordsOfPiece).join(" "))) ?? [];
    placesOfRows(rows.map((row) => row.cells.flatMap(textsOfCell))).forEach((row, n) => {
      const { cells, pieces } = rows[n];
      pieces.forEach((control) => places.set(control, row));
      cells.forEach((cell, column) => {
        const place = { ...row, column: titles.length === cells.length ? titles[column] : "" };
        controlsOn(cell).forEach((control) => places.set(control, place));
      });
    });
  }
  return places;
}

// Returns a function that gives the same results as `compute`, and computes each only once.
function remembering(compute) {
  const results = new Map();
  return (key) => (results.has(key) ? results : results.set(key, compute(key))).get(key);
}

const kindOfElement = (el) => (el ? `${el.localName}.${el.classList[0] ?? ""}` : "");
const isListItem = (el) => el.matches("li,article") || /^(listitem|row)$/.test(roleAttribute(el));
const areAlike = (a, b) => Boolean(b) && kindOfElement(a) === kindOfElement(b) && kindOfElement(a.firstElementChild) === kindOfElement(b.firstElementChild);
const hasTwin = (el) => areAlike(el, el.previousElementSibling) || areAlike(el, el.nextElementSibling);

// Returns the texts of a card, one for each run of text that is not on a button.
function textsOfCard(card) {
  const texts = [];
  const visit = (el, isTitle) => {
    if (SKIPPED.has(el.localName) || el.matches("button,svg,select,textarea") || roleAttribute(el) === "button" || !isDrawn(el)) return;
    isTitle ||= isHeading(el) || el.matches("a[href],b,strong");
    for (const child of childrenOf(el)) {
      if (isElement(child)) visit(child, isTitle);
      else if (isText(child) && child.data.trim() && !ligatureOf(el)) texts.push({ text: squeeze(child.data), column: texts.length, isTitle });
    }
  };
  visit(card, false);
  return texts;
}

// Returns the place of each of these controls that is in a list item or a card. A card is an element that is built like
// the one beside it. Where cards are nested, a control belongs to the widest that holds none of its namesakes.
function placesInCards(controls) {
  const textsOf = remembering((el) => ((isListItem(el) || hasTwin(el)) && squeeze(el.textContent).length <= LONGEST_CARD ? textsOfCard(el) : []));
  const keyOf = (control) => `${control.role} ${control.purpose.name ?? control.name}`;
  const cards = new Map();
  for (const namesakes of Map.groupBy(controls, keyOf).values()) {
    const held = tally(namesakes.flatMap(({ target }) => ancestorsOf(target)));
    for (const control of namesakes) {
      const saysMore = (el) => held.get(el) === 1 && textsOf(el).some(({ text }) => !control.name.includes(text));
      const around = ancestorsOf(parentOf(control.target));
      const card = control.isRow ? control.target : namesakes.length > 1 ? around.findLast(saysMore) : around.find(saysMore);
      if (card) cards.set(control, card);
    }
  }
  const places = new Map();
  for (const list of Map.groupBy(new Set(cards.values()), parentOf).values()) {
    placesOfRows(list.map(textsOfCard)).forEach((place, n) => places.set(list[n], place));
  }
  return new Map([...cards].map(([control, card]) => [control, places.get(card)]));
}

// Returns the title that `el` gives to what follows it: its own text if it is a heading, or that of the heading that it
// wraps with little else. A count in brackets is left out, since it changes from one record to the next.
function titleGivenBy(el) {
  if (el.matches("section,fieldset,article,table,li") || (hasTwin(el) && !isHeading(el))) return "";
  const heading = isHeading(el) ? el : el.querySelector("h1,h2,h3,h4,h5,h6,[role=heading]");
  if (!heading || !isShown(heading) || squeeze(el.textContent).length > 10 * MOST_BESIDE_HEADING) return "";
  const title = wordsIn(heading);
  return wordsIn(el).length <= title.length + MOST_BESIDE_HEADING ? title.replace(/ ?\(\d+\)$/, "") : "";
}

// Returns a function that gives the title of an element's section: the nearest heading or legend before it, in an
// element that holds both, or else the name of its dialog or region. `captions` maps the block of a field to its
// caption, which is the section of the buttons that come with the field.
function sectionFinder(captions) {
  const titlesOfChildren = remembering((parent) => {
    const isRegion = parent.matches("dialog,section,form,fieldset,nav") || /dialog|region|group|tabpanel/.test(roleAttribute(parent));
    let title = captions.get(parent) ?? (isRegion ? givenName(parent) : "");
    return new Map(elementsOf(parent).map((child) => [child, (title = titleGivenBy(child) || title)]));
  });
  const sectionOf = remembering((el) => {
    const parent = el === document.body ? null : parentOf(el);
    return parent ? titlesOfChildren(parent).get(el) || sectionOf(parent) : "";
  });
  return sectionOf;
}
