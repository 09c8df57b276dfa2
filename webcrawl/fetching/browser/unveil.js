// A copy's scripts are off, so do what they would: take away a cookie box, and show the text that fades in.
// Returns a function that undoes it.
() => {
  const CONSENT = /cookie|consent|gdpr|dsgvo|rgpd|datenschutz/i, MOST_TEXT_OF_A_BOX = 4000, LEAST_TEXT_THAT_FADES = 20;
  const before = new Map();
  const force = (element, styles) => {
    if (!before.has(element)) before.set(element, element.getAttribute("style"));
    for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
  };
  const elements = [...document.querySelectorAll("body *")];
  for (const element of elements) elements.push(...(element.shadowRoot?.querySelectorAll("*") ?? []));
  const shown = elements.filter((each) => each.style && each.checkVisibility());

  const floating = shown.filter((each) => getComputedStyle(each).position === "fixed");
  const asksForConsent = (box) => {
    const text = box.innerText ?? "", frame = box.querySelector("iframe");
    const holdsThePage = text.length > MOST_TEXT_OF_A_BOX || box.querySelector("main, article, nav");
    // A menu has no button to agree with, and names cookies or privacy only in a link.
    const hasButton = box.querySelector("button, [role=button], input:is([type=button], [type=submit]), iframe");
    const links = [...box.querySelectorAll("a")];
    const said = hasButton ? text : links.reduce((rest, link) => rest.replace(link.innerText, ""), text);
    return !holdsThePage && (hasButton || links.length) && CONSENT.test(`${said} ${frame?.title}`);
  };
  const isBackdrop = (each) => {
    const { width, height } = each.getBoundingClientRect();
    return width >= 0.9 * innerWidth && height >= 0.9 * innerHeight && !each.innerText?.trim() && getComputedStyle(each).zIndex > 0;
  };
  const boxes = floating.filter(asksForConsent);
  if (boxes.length) {
    for (const each of [...boxes, ...floating.filter(isBackdrop)]) force(each, { display: "none" });
    for (const each of [document.documentElement, document.body]) {
      const { overflowY, position } = getComputedStyle(each);
      if (overflowY === "hidden") force(each, { overflow: "visible" });
      if (position === "fixed") force(each, { position: "static" });
    }
  }

  // A menu or a slide that waits out of sight lies over other things. Text that fades in has room of its own.
  for (const each of shown) {
    const { opacity, position, display, pointerEvents } = getComputedStyle(each);
    const hasRoom = /static|relative/.test(position) && display !== "inline" && pointerEvents !== "none";
    const isFading = opacity === "0" || each.getAnimations().some((one) => one.transitionProperty === "opacity");
    if (!isFading || !hasRoom || each.closest("[aria-hidden=true], [inert]")) continue;
    if (each.textContent.trim().length >= LEAST_TEXT_THAT_FADES || each.matches("img, :has(img)"))
      force(each, { opacity: "1", transform: "none" });
  }
  return () => before.forEach((style, each) => (style === null ? each.removeAttribute("style") : each.setAttribute("style", style)));
}
