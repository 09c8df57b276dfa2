// Scroll to the end a screen at a time, so that everything lazy comes into view. Returns whether it moved.
async () => {
  const MOST_SCREENS = 100;
  const frame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const scrolls = (element) =>
    element.scrollHeight > element.clientHeight + 1 && element.clientHeight > innerHeight / 3 &&
    /auto|scroll/.test(getComputedStyle(element).overflowY);
  const panes = [...document.querySelectorAll("main, div, section, ul")].filter(scrolls).slice(0, 3);
  let moved = false;
  for (const pane of [document.scrollingElement, ...panes].filter(Boolean)) {
    for (let screens = 0, top = -1, end = pane.scrollHeight; screens < MOST_SCREENS && pane.scrollTop !== top && pane.scrollTop < end; screens++) {
      top = pane.scrollTop;
      pane.scrollBy({ top: pane.clientHeight, behavior: "instant" });
      if (pane.scrollTop !== top) { moved = true; await frame(); }
    }
  }
  return moved;
}
