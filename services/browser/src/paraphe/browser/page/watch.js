// Runs before a page's own scripts. It notes what the network cannot show:
// the short timers that an action starts, and the elements that listen for clicks.
(() => {
  const LONGEST_DELAY = 1000;
  const { setTimeout: set, clearTimeout: clear } = window;
  const pending = new Set();
  const fired = new Map();
  const clickable = new WeakSet();
  let wake = () => {};
  const settle = (id) => pending.delete(id) && !pending.size && wake();

  window.setTimeout = function setTimeout(callback, delay, ...rest) {
    if (typeof callback !== "function" || delay > LONGEST_DELAY) return set(callback, delay, ...rest);
    const key = `${delay} ${callback}`;
    const id = set(function (...args) {
      fired.set(key, (fired.get(key) ?? 0) + 1);
      try { callback.apply(this, args); } finally { settle(id); }
    }, delay, ...rest);
    // A timer that comes back again and again is a poll or an animation: waiting would never end.
    if ((fired.get(key) ?? 0) < 2) pending.add(id);
    return id;
  };
  window.clearTimeout = function clearTimeout(id) { clear(id); settle(id); };

  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function addEventListener(type, ...rest) {
    if (type === "click" && this instanceof Element) clickable.add(this);
    return listen.call(this, type, ...rest);
  };

  window[Symbol.for("paraphe.watch")] = {
    clickable,
    begin: () => fired.clear(),
    async quiet(limit) {
      const end = performance.now() + limit;
      const until = (start) => new Promise((done) => { start(done); set(done, end - performance.now()); });
      if (document.readyState !== "complete") await until((done) => listen.call(window, "load", done));
      if (!document.scripts.length && !pending.size) return;
      do {
        if (pending.size) await until((done) => (wake = done));
        // Frameworks render in the next frame, or in a task that follows it.
        await until((done) => requestAnimationFrame(() => set(done)));
      } while (pending.size && performance.now() < end);
      pending.clear();
    },
  };
})();
