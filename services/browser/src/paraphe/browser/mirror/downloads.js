// Runs in the author's own browser, and sends the mirror each file that a page builds and saves by itself. Such a file
// has a `blob:` or a `data:` address, so it never passes through the mirror.
(() => {
  const REPORT_TO = document.currentScript.src;
  const { createObjectURL, revokeObjectURL } = URL;
  const send = fetch.bind(window);
  const blobs = new Map(); // A page may revoke an address right after its click, or forbid fetching it.
  URL.createObjectURL = (blob) => {
    const url = createObjectURL(blob);
    blobs.set(url, blob);
    return url;
  };
  URL.revokeObjectURL = (url) => {
    blobs.delete(url);
    revokeObjectURL(url);
  };

  function onClick(event) {
    const link = event.composedPath().find((node) => node.matches?.("a[download]"));
    if (!link) return;
    const fileNow = () => ({ url: link.href, name: link.download || "download", blob: blobs.get(link.href) });
    // The page's own listeners come next. They may cancel the click, or only then give the link its address.
    let file = fileNow();
    addEventListener("click", (later) => later === event && (file = fileNow()), { once: true });
    setTimeout(async () => {
      if (event.defaultPrevented || !/^(blob|data):/.test(file.url)) return;
      const body = file.blob ?? (await (await send(file.url)).blob());
      send(`${REPORT_TO}?download=${encodeURIComponent(file.name)}`, { method: "POST", body });
    });
  }
  addEventListener("click", onClick, true);

  // The click on a link that is not in the document never reaches the window.
  for (const name of ["click", "dispatchEvent"]) {
    const original = HTMLAnchorElement.prototype[name];
    HTMLAnchorElement.prototype[name] = function (...parts) {
      if (this.isConnected) return original.apply(this, parts);
      this.addEventListener("click", onClick, true);
      try { return original.apply(this, parts); } finally { this.removeEventListener("click", onClick, true); }
    };
  }
})();
