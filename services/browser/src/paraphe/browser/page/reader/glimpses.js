// Catches the messages that appear and disappear while the page settles. A timer removes such a message, so the page's
// new lines are noted (a "glimpse") before each timer fires.
const MOST_GLIMPSES = 20;
const MOST_MESSAGES = 5;
const LONGEST_PAGE = 500_000;
let linesBefore = new Set();
let glimpses = [];

function visibleLines() {
  if (!document.body || document.body.textContent.length > LONGEST_PAGE) return [];
  const hosts = descendantsOf(document.body).filter((el) => el.shadowRoot);
  const parts = [document.body, ...hosts.flatMap((host) => [...host.shadowRoot.children].filter(isShown))];
  return parts.flatMap((el) => (el.innerText ?? "").split("\n")).map(squeeze).filter(Boolean);
}

function forgetGlimpses() {
  glimpses = [];
  linesBefore = new Set(visibleLines());
}

function glimpse() {
  if (glimpses.length < MOST_GLIMPSES) glimpses.push(visibleLines().filter((line) => !linesBefore.has(line)));
}

// Returns the lines that were shown since the action and are now gone. Many lines at once are a passing screen rather
// than a message, and are left out.
function takeBriefMessages() {
  const taken = glimpses;
  forgetGlimpses();
  const now = taken.length ? [...linesBefore].join("\n") : "";
  const gone = taken.map((lines) => lines.filter((line) => !now.includes(line) && /\p{L}/u.test(line)));
  return [...new Set(gone.filter((lines) => lines.length <= MOST_MESSAGES).flat())].slice(0, MOST_MESSAGES);
}

if (watch) watch.beforeTimer = glimpse;
