// What a reader does that makes a page ask for more. Each step returns whether it found anything to do.
({
  // Only a button that says so: any other might buy, vote or delete.
  more() {
    const LABEL = /^\W*((load|show|see|view) (\d+ )?(more|older)( \w+)?|more (posts|results|articles|stories|items|news)|mehr (laden|anzeigen)|weitere laden|(voir|afficher|charger) plus|(cargar|mostrar|ver) más|(carregar|mostrar|ver) mais|(carica|mostra) altr[io]|meer laden|показать ещ[её]|загрузить ещ[её]|もっと見る|加载更多)\W*$/i;
    const button = [...document.querySelectorAll("button, [role=button], a:not([href]), a[href='#'], a[href^='javascript:']")].find(
      (each) => LABEL.test(each.textContent.trim()) && !each.disabled && !(each.form && each.type === "submit") && each.checkVisibility());
    button?.click();
    return Boolean(button);
  },
  openSearch() {
    const button = [...document.querySelectorAll("button[aria-label*=search i], button[class*=search i], button[id*=search i]")].find(
      (each) => !each.form && each.checkVisibility());
    button?.click();
    return Boolean(button);
  },
  // A search that runs in the browser loads its index at the first letter. Nothing is submitted.
  typeInSearch() {
    const box = [...document.querySelectorAll("input[type=search], input:is([placeholder*=search i], [aria-label*=search i], [class*=search i], [id*=search i]):is([type=text], :not([type]))")].find(
      (each) => each.checkVisibility());
    if (!box) return false;
    box.focus();
    box.dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, "a");
    for (const type of ["input", "keyup"]) box.dispatchEvent(new Event(type, { bubbles: true }));
    return true;
  },
})
