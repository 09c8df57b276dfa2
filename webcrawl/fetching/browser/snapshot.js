// The page as HTML, with what lives only in memory written out: shadow trees, inserted rules, typed values, canvases.
(movesTo) => {
  const roots = [document];
  for (const root of roots)
    for (const element of root.querySelectorAll("*")) {
      const shadow = element.shadowRoot ?? window.__webcrawl?.shadows.get(element);
      if (shadow) roots.push(shadow);
    }
  const rules = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replaceAll("</", "<\\/");
  const hasOtherRules = ({ sheet, textContent }) => {
    if (textContent.includes("@import")) return false;
    const written = new CSSStyleSheet();
    written.replaceSync(textContent);
    return written.cssRules.length !== sheet.cssRules.length;
  };
  const added = [];
  const add = (parent, element) => { added.push(element); parent.append(element); };

  for (const root of roots) {
    for (const style of root.querySelectorAll("style"))
      if (style.sheet && hasOtherRules(style)) style.textContent = rules(style.sheet);
    for (const sheet of root.adoptedStyleSheets)
      add(root === document ? document.head : root, Object.assign(document.createElement("style"), { textContent: rules(sheet) }));
    for (const box of root.querySelectorAll("input[type=checkbox], input[type=radio]")) box.toggleAttribute("checked", box.checked);
    for (const input of root.querySelectorAll("input:not([type=checkbox], [type=radio], [type=password], [type=file])"))
      if (input.value !== input.defaultValue) input.defaultValue = input.value;
    for (const area of root.querySelectorAll("textarea")) if (area.value !== area.defaultValue) area.defaultValue = area.value;
    for (const select of root.querySelectorAll("select")) {
      const chosen = [...select.selectedOptions], isUntouched = select.selectedIndex === 0 && !select.multiple && !select.querySelector("[selected]");
      if (!isUntouched) for (const option of select.options) option.toggleAttribute("selected", chosen.includes(option));
    }
    for (const canvas of root.querySelectorAll("canvas")) {
      try {
        Object.assign(canvas.style, { backgroundImage: `url(${canvas.toDataURL()})`, backgroundSize: "100% 100%" });
      } catch { /* it shows another site's image */ }
    }
    for (const image of root.querySelectorAll("img[src^='blob:']")) {
      const canvas = Object.assign(document.createElement("canvas"), { width: image.naturalWidth, height: image.naturalHeight });
      try { canvas.getContext("2d").drawImage(image, 0, 0); image.src = canvas.toDataURL(); } catch { /* it is broken */ }
    }
  }
  if (movesTo && document.head && !document.querySelector("meta[http-equiv=refresh i]"))
    add(document.head, Object.assign(document.createElement("meta"), { httpEquiv: "refresh", content: `0; url=${movesTo}` }));

  const html = document.documentElement;
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const startTag = html.cloneNode(false).outerHTML.replace(/<\/html>$/, "");
  const page = doctype + startTag + html.getHTML({ shadowRoots: roots.slice(1) }) + "</html>";
  added.forEach((element) => element.remove());
  return page.toWellFormed();
}
