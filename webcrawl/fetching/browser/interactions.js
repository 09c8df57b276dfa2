// The steps that interactions.py takes in a page.
({
  // Presses a button whose whole label asks for more, and returns whether there was one. Any other might buy or delete.
  pressMore() {
    const LABEL = /^\W*((load|show|see|view) (\d+ )?(more|older)( \w+)?|more (posts|results|articles|stories|items|news)|mehr (laden|anzeigen)|weitere laden|(voir|afficher|charger) plus|(cargar|mostrar|ver) más|(carregar|mostrar|ver) mais|(carica|mostra) altr[io]|meer laden|показать ещ[её]|загрузить ещ[её]|もっと見る|加载更多)\W*$/i;
    const button = [...document.querySelectorAll("button, [role=button], a:not([href]), a[href='#'], a[href^='javascript:']")].find(
      (each) => LABEL.test(each.textContent.trim()) && !each.disabled && !(each.form && each.type === "submit") && each.checkVisibility());
    button?.click();
    return Boolean(button);
  },
  // The visible buttons outside forms, and the visible empty text boxes.
  buttons: () => [...document.querySelectorAll("button")].filter((each) => !each.form && each.checkVisibility()),
  boxes: () => [...document.querySelectorAll("input")].filter(
    (each) => /^(search|text)$/.test(each.type) && !each.value && each.checkVisibility()),
  // A control's labels and names, as search_controls.py takes them.
  describe(control) {
    const labels = [control.innerText, control.ariaLabel, control.title, control.placeholder, control.querySelector("img")?.alt];
    const names = [control.id, control.getAttribute("class"), control.type === "search" ? "search" : ""];
    return [labels.filter(Boolean).map((label) => label.slice(0, 200)), names.join(" ").slice(0, 500)];
  },
  press: (button) => button.click(),
  // A search that runs in the browser loads its index at the first letter. Nothing is submitted.
  type(box) {
    box.focus();
    box.dispatchEvent(new FocusEvent("focusin", { bubbles: true }));
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, "a");
    for (const type of ["input", "keyup"]) box.dispatchEvent(new Event(type, { bubbles: true }));
  },
  // Finds the control again by its description, because the page may have changed since it was described.
  use(kind, action, description) {
    const control = this[kind]().find((each) => `${this.describe(each)}` === `${description}`);
    if (control) this[action](control);
  },
})
