// Everything counts as in view, so that lazy parts load without the time that scrolling to each would take.
window.IntersectionObserver = class extends IntersectionObserver {
  constructor(callback, options) { super(callback, { ...options, rootMargin: "1000000px" }); }
};
// Nobody looks, so nothing need be painted.
(() => {
  const unpainted = new CSSStyleSheet();
  unpainted.replaceSync("html { opacity: 0 !important }");
  document.adoptedStyleSheets = [unpainted];
})();
