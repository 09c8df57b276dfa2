// Runs before a page's own scripts, and keeps what is needed to tell when the page has come to rest.
(() => {
  const LONGEST_TIMER = 5000, LONGEST_CHAIN = 3;
  const state = { changes: 0, timers: new Set(), shadows: new WeakMap() };
  Object.defineProperty(window, "__webcrawl", { value: state });
  new MutationObserver(() => state.changes++).observe(document, { childList: true, characterData: true, subtree: true });

  // The snapshot needs closed shadow trees too, and a WebGL canvas that still holds its picture.
  const { attachShadow } = Element.prototype, { getContext } = HTMLCanvasElement.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    state.shadows.set(this, root);
    return root;
  };
  HTMLCanvasElement.prototype.getContext = function (type, options) {
    return getContext.call(this, type, /webgl/.test(type) ? { ...options, preserveDrawingBuffer: true } : options);
  };

  // A timer that keeps setting another is a clock or a carousel, not content on its way.
  const { setTimeout: set, clearTimeout: clear } = window;
  let chain = 0;
  window.setTimeout = (callback, delay = 0, ...rest) => {
    if (typeof callback !== "function") return set(callback, delay, ...rest);
    const place = chain + 1;
    const id = set(() => {
      state.timers.delete(id);
      chain = place;
      try { callback.apply(window, rest); } finally { chain = 0; }
    }, delay);
    if (delay <= LONGEST_TIMER && place <= LONGEST_CHAIN) state.timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => { state.timers.delete(id); clear(id); };
})();
