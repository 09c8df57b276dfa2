// The page as HTML, with what lives only in memory written out: shadow trees, inserted rules, typed values, canvases.
(movesTo) => {
  const roots = [document];
  for (const root of roots)
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  const rules = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replaceAll("</", "<\\/");
  const added = [];
  const add = (parent, element) => { added.push(element); parent.append(element); };

  for (const root of roots) {
    for (const style of root.querySelectorAll("style"))
      if (style.sheet && !style.textContent.trim()) style.textContent = rules(style.sheet);
    for (const sheet of root.adoptedStyleSheets)
      add(root === document ? document.head : root, Object.assign(document.createElement("style"), { textContent: rules(sheet) }));
    for (const box of root.querySelectorAll("input[type=checkbox], input[type=radio]")) box.toggleAttribute("checked", box.checked);
    for (const canvas of root.querySelectorAll("canvas")) {
      try { canvas.style.background = `url(${canvas.toDataURL()}) 0 0 / 100% 100%`; } catch { /* it shows another site's image */ }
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
