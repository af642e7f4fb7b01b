// Runs before a page's own scripts. It notes which events each element listens for, and follows the timers and requests
// that an action starts, so that the reader knows when the page has settled. A chain of requests and a poll look alike
// on the network, so each piece of work is recorded here with its cause.
(() => {
  const LONGEST_DELAY = 1000;
  const LONGEST_HURRIED = 1500;
  const SHORTEST_POLL = 20;
  const TIMERS_LIMIT = 2500;
  const NOTICEABLE = 300;
  const KEY_INTERVAL = 50;
  const DRAIN_LIMIT = 250;
  const BLANK_LIMIT = 3000;
  const CONTENT = "input,button,select,textarea,a[href],iframe,frame,canvas";
  const LONG_POLL_TIMEOUT = 300_000;
  // A hop is one very short timer. Promise libraries use one for each step, so even a long run of them is real work. A
  // frame counts as several hops, so that a run of forty frames is taken for an endless animation.
  const MOST_HOPS = 320;
  const HOPS_IN_A_FRAME = 8;
  const MOST_REQUESTS = 100;

  const { setTimeout: set, setInterval: repeat, clearTimeout: clear, fetch: send } = window;
  const { requestAnimationFrame: nextFrame, cancelAnimationFrame: cancelFrame } = window;
  const listen = EventTarget.prototype.addEventListener;

  // A cause records how the running code was reached: the timers that led to it, how many hops and requests did, and
  // whether it is part of an endless loop, which is not waited for.
  const newCause = () => ({ timers: [], hops: 0, requests: 0, endless: false });
  let running = null;
  let acted = false;
  let wake = () => {};
  let waitedForLoad = false;
  let waitedForContent = false;
  let lastAnswer = 0;
  let hasDeferred = false; // This is true once a script has left something for later.
  const work = new Map(); // This holds the timers, frames and requests that have not ended.
  const hurried = new Map(); // This holds the timers that the reader's own events started, to be run early.
  // These sets hold endpoints. `polled` ones are called by an endless loop, `answered` ones answered when nobody was
  // waiting any more, and `prompt` ones answered in time.
  const polled = new Set();
  const answered = new Set();
  const prompt = new Set();

  // Makes `cause` the running one. It must outlive its callback, since `await` resumes a few microtasks later, but it
  // must end before the next task.
  function enter(cause) {
    running = cause;
    let left = 30;
    const leave = () => {
      if (running !== cause) return;
      if (left--) queueMicrotask(leave);
      else running = null;
    };
    queueMicrotask(leave);
  }

  function end(key) {
    hasDeferred = true;
    hurried.delete(key);
    if (work.delete(key)) wake();
  }

  function causeOfTimer(callback, delay, hops = 1) {
    const parent = running ?? newCause();
    if (parent.endless) return parent;
    if (delay < SHORTEST_POLL) return { ...parent, hops: parent.hops + hops, endless: parent.hops > MOST_HOPS };
    const timer = `${delay} ${callback}`;
    const repeats = parent.timers.filter((earlier) => earlier === timer).length;
    return { ...parent, timers: [...parent.timers, timer], endless: repeats >= 2 };
  }

  function schedule(start, callback, delay, rest) {
    const cause = causeOfTimer(callback, delay);
    function fire(...args) {
      if (delay >= NOTICEABLE && !cause.endless && !cause.hurried) watch.beforeTimer();
      enter({ ...cause });
      if (start === repeat) cause.endless = true;
      try { callback.apply(this, args); } finally { end(id); }
    }
    const id = start(fire, delay, ...rest);
    if (cause.hurried && start === set && delay <= LONGEST_HURRIED) hurried.set(id, () => fire.apply(window, rest));
    // An interval that starts with the page is taken for a clock, and is not waited for. One that an action starts may
    // be watching a field.
    const isClock = start === repeat && !acted;
    if (delay <= LONGEST_DELAY && !cause.endless && !isClock) work.set(id, { cause, delay });
    return id;
  }

  for (const [name, start] of [["setTimeout", set], ["setInterval", repeat]]) {
    window[name] = (callback, delay, ...rest) =>
      typeof callback === "function" ? schedule(start, callback, Number(delay) || 0, rest) : start(callback, delay, ...rest);
  }
  window.clearTimeout = window.clearInterval = (id) => { clear(id); end(id); };

  window.requestAnimationFrame = (callback) => {
    const cause = causeOfTimer(callback, 0, HOPS_IN_A_FRAME);
    const id = nextFrame((time) => {
      enter({ ...cause });
      try { callback(time); } finally { end(`frame ${id}`); }
    });
    if (!cause.endless) work.set(`frame ${id}`, { cause, delay: 0 });
    return id;
  };
  window.cancelAnimationFrame = (id) => { cancelFrame(id); end(`frame ${id}`); };

  function beginRequest(url, isLongPoll = false) {
    const parent = running ?? newCause();
    watch.requestCount += !parent.endless;
    const endpoint = String(url).split("?")[0];
    const endless = parent.endless || parent.requests > MOST_REQUESTS || isLongPoll;
    const cause = { ...parent, hops: 0, requests: parent.requests + 1, endless, hurried: false };
    // An endless loop may also be a queue that sends what an action asked for, so its first request counts.
    const ignored = isLongPoll || (endless && polled.has(endpoint));
    if (endless) polled.add(endpoint);
    const request = { cause, endpoint, ignored, atLoad: !acted };
    work.set(request, request);
    return request;
  }

  function endRequest(request) {
    (request.ignored ? answered : prompt).add(request.endpoint);
    if (!request.ignored) lastAnswer = performance.now();
    end(request);
  }

  const follow = (promise, request) => promise.finally(() => { enter({ ...request.cause }); endRequest(request); });
  const requestOf = new WeakMap();

  window.fetch = function fetch(...args) {
    const request = beginRequest(args[0]?.url ?? args[0]);
    const response = send.apply(window, args).then((answer) => (requestOf.set(answer, request), answer));
    return follow(response, request);
  };
  for (const name of ["json", "text", "blob", "arrayBuffer"]) {
    const readBody = Response.prototype[name];
    Response.prototype[name] = function () {
      const request = requestOf.get(this);
      if (!request) return readBody.call(this);
      work.set(request, request);
      return follow(readBody.call(this), request);
    };
  }

  const urlOf = new WeakMap();
  const { open: openXhr, send: sendXhr } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.open = function open(...args) {
    end(requestOf.get(this)); // Opening it again drops its request without any event.
    urlOf.set(this, args[1]);
    return openXhr.apply(this, args);
  };
  XMLHttpRequest.prototype.send = function (...args) {
    const request = beginRequest(urlOf.get(this), this.timeout >= LONG_POLL_TIMEOUT);
    requestOf.set(this, request);
    try { return sendXhr.apply(this, args); } catch (error) { end(request); throw error; }
  };
  // These two listeners are added as the object is made, so that they run before the page's own.
  window.XMLHttpRequest = new Proxy(XMLHttpRequest, {
    construct(target, args, newTarget) {
      const xhr = Reflect.construct(target, args, newTarget);
      let done;
      listen.call(xhr, "readystatechange", () => {
        done = xhr.readyState === xhr.DONE ? requestOf.get(xhr) : done;
        if (done && xhr.readyState === xhr.DONE) running = { ...done.cause };
      });
      listen.call(xhr, "loadend", () => {
        if (!done) return;
        enter({ ...done.cause });
        endRequest(done);
      });
      return xhr;
    },
  });

  const listeners = new WeakMap();
  EventTarget.prototype.addEventListener = function addEventListener(type, ...rest) {
    const target = this ?? window;
    listeners.set(target, (listeners.get(target) ?? new Set()).add(type));
    return listen.call(target, type, ...rest);
  };

  // The browser reports a download some time after the click on its link, which a script may make and drop at once.
  let downloads = 0;
  if (window.navigation instanceof EventTarget) {
    listen.call(window.navigation, "navigate", (event) => (downloads += event.downloadRequest !== null));
  }

  const sentinels = new WeakSet();
  const observe = IntersectionObserver.prototype.observe;
  IntersectionObserver.prototype.observe = function (el) {
    observe.call(this, el);
    sentinels.add(el);
    watch.hasSentinels = true;
  };

  // These calls also leave work for later, but nothing tells when it ends.
  const postTask = window.scheduler?.postTask.bind(window.scheduler);
  const deferring = [
    [ResizeObserver.prototype, "observe"], [MessagePort.prototype, "postMessage"], [IDBFactory.prototype, "open"],
    [Scheduler.prototype, "postTask"], [window, "requestIdleCallback"],
  ];
  for (const [owner, name] of deferring) {
    const original = owner[name];
    owner[name] = function (...args) {
      hasDeferred = true;
      return original.apply(this, args);
    };
  }

  // Returns whether a new page may still change by itself. If its scripts ran to their end, no drawing need be awaited.
  function mayHaveQueuedWork() {
    const hearsMessages = listeners.get(window)?.has("message") || window.onmessage;
    return hasDeferred || watch.hasSentinels || hearsMessages || document.querySelector("script[type=module],script[async]");
  }

  // Animations that scripts start are noted, because the document does not list those in its shadow roots.
  const scripted = new Set();
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (...args) {
    const animation = animate.apply(this, args);
    scripted.add(animation);
    for (const type of ["finish", "cancel"]) listen.call(animation, type, () => scripted.delete(animation));
    return animation;
  };

  const until = (start, limit) => new Promise((done) => { start(done); set(done, limit); });
  // Waits for the next drawing and the task after it, which is when frameworks render. The wait is limited, because an
  // iframe that is out of sight is never drawn.
  const drawn = () => until((done) => nextFrame(() => set(done)), window === top ? 1000 : 50);

  // Waits until the browser has run the tasks that it has queued. Nothing announces some of them, such as the end of an
  // `import()` of a module that is already loaded, and a drawing may overtake them.
  const drained = () => until((done) => postTask(done, { priority: "background" }), DRAIN_LIMIT);

  // Waits, once, while a new page shows nothing. Its scripts may be waiting for something that is not followed here,
  // such as a worker or the browser's storage.
  async function filled() {
    const isBlank = () => document.body && !document.body.innerText.trim() && !document.querySelector(CONTENT) && !hasShadowRoot();
    const hasShadowRoot = () => [...document.body.querySelectorAll("*")].some((el) => el.shadowRoot);
    if (window !== top || acted || waitedForContent || !isBlank()) return;
    const end = performance.now() + BLANK_LIMIT;
    while (isBlank() && performance.now() < end) {
      if ([...work.values()].some((item) => !item.ignored)) return;
      await until(() => {}, 30);
    }
    waitedForContent = true;
    await drawn();
  }

  // Returns whether an animation ends soon and moves or reveals something. Colours fade on every click, and are not
  // worth waiting for.
  function isRevealing(animation) {
    const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
    if (animation.playState !== "running" || !(left < 600)) return false;
    return /^(opacity|visibility|transform|.*height|left|right|top)$/.test(animation.transitionProperty ?? "opacity");
  }

  // Waits until the page has no work left, within the limits. Returns false if a request is still open. A `hasty` wait
  // covers only requests and drawing.
  async function quiet({ limit, patience, firstPatience = patience, longPolls = [], hasty = false }) {
    const start = performance.now();
    if (matchMedia("(scripting: none)").matches) return true;
    if (document.readyState === "loading") await until((done) => listen.call(document, "DOMContentLoaded", done), limit);
    if (document.readyState !== "complete" && !waitedForLoad) {
      waitedForLoad = true; // This is waited for only once, since an image or a frame may never load.
      await until((done) => listen.call(window, "load", done), Math.min(limit, 300));
    }
    if (!document.scripts.length && !work.size && !acted) return true;

    const isKnownPoll = (item) => item.atLoad && longPolls.includes(item.endpoint);
    const awaited = () => {
      [...work.values()].filter(isKnownPoll).forEach(abandon);
      return [...work.values()].filter((item) => !item.ignored && !(hasty && item.delay >= SHORTEST_POLL));
    };
    const requests = () => awaited().filter((item) => item.endpoint !== undefined);
    const allowance = () => {
      if (!requests().length) return TIMERS_LIMIT;
      return requests().some((request) => prompt.has(request.endpoint)) ? patience : firstPatience;
    };
    const timeLeft = () => Math.min(start + limit, Math.max(start, lastAnswer) + allowance()) - performance.now();
    do {
      while (awaited().length && timeLeft() > 0) await until((done) => (wake = done), timeLeft());
      if (acted || mayHaveQueuedWork()) await drawn().then(drained);
      if (!hasty) await filled();
      const animations = hasty ? [] : [...document.getAnimations(), ...scripted];
      const moving = animations.filter(isRevealing).map((animation) => animation.finished);
      if (moving.length) await until((done) => Promise.allSettled(moving).then(() => set(done)), 700);
    } while (awaited().length && timeLeft() > 0);
    if (requests().length) return false;
    awaited().forEach(abandon);
    return true;
  }

  // Waits for the timers and drawings that would end between two keys of a quick typist.
  async function betweenKeys() {
    const end = performance.now() + 2 * KEY_INTERVAL;
    const isDue = (item) => item.delay <= KEY_INTERVAL && !item.ignored;
    while ([...work.values()].some(isDue) && performance.now() < end) await until((done) => (wake = done), KEY_INTERVAL);
  }

  // Stops waiting for a piece of work. It is taken for a long poll, and so is whatever follows from it.
  function abandon(item) {
    item.ignored = item.cause.endless = true;
    polled.add(item.endpoint);
  }

  const watch = {
    startedAt: Date.now(),
    requestCount: 0, // Scripts have sent this many requests, polls left aside.
    listeners,
    sentinels,
    hasSentinels: false,
    quiet,
    betweenKeys,
    drawn,
    beforeTimer: () => {},
    // Makes the timers that the running code starts wait for `runHurriedTimers`, if that comes before their time.
    hurry: () => enter({ ...newCause(), hurried: true }),
    runHurriedTimers() {
      for (const [id, fire] of [...hurried]) {
        if (!hurried.has(id)) continue;
        clear(id);
        try { fire(); } catch (error) { reportError(error); }
      }
    },
    nextTask: () => new Promise((done) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => done(port1.close());
      port2.postMessage(null);
    }),
    giveUp: () => work.forEach(abandon),
    begin() { acted = true; running = null; },
    // Returns how many downloads the page has asked for since the last call.
    takeDownloads() {
      const count = downloads;
      downloads = 0;
      return count;
    },
    // Returns the endpoints of the requests that nobody waits for: those still open, and those that have answered.
    polls() {
      const open = [...work.values()].filter((item) => item.ignored && item.endpoint).map((item) => item.endpoint);
      return { open, answered: [...answered] };
    },
  };
  window[Symbol.for("paraphe.watch")] = watch;
})();
