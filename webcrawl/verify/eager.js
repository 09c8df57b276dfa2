// Everything counts as in view, so that lazy parts load without the time that scrolling to each would take.
window.IntersectionObserver = class extends IntersectionObserver {
  constructor(callback, options) { super(callback, { ...options, rootMargin: "1000000px" }); }
};
