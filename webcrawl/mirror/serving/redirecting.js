// Runs first in a served page, and sends the addresses that its scripts put together to the server too.
((siteHost, otherHosts) => {
  document.currentScript.remove(); // a framework expects the tree that the site sent
  const local = (address) => {
    let url;
    try { url = new URL(address, document.baseURI); } catch { return address; }
    if (url.origin === location.origin || !/^https?:$/.test(url.protocol)) return address;
    const prefix = url.host === siteHost ? "" : `${otherHosts}${url.protocol.slice(0, -1)}/${url.host}`;
    return location.origin + prefix + url.pathname + url.search + url.hash;
  };

  const { fetch } = window, { open } = XMLHttpRequest.prototype, { setAttribute } = Element.prototype;
  window.fetch = async (asked, options) => {
    if (options?.integrity) options = { ...options, integrity: "" };
    if (!(asked instanceof Request)) return fetch(local(asked), options);
    if (local(asked.url) === asked.url) return fetch(asked, options);
    const { method, headers, signal } = asked, body = /^(GET|HEAD)$/.test(method) ? null : await asked.blob();
    return fetch(local(asked.url), { method, headers, signal, body, ...options });
  };
  XMLHttpRequest.prototype.open = function (method, url, ...rest) { return open.call(this, method, local(url), ...rest); };
  Element.prototype.setAttribute = function (name, value) {
    const loads = name === "src" || (name === "href" && this instanceof HTMLLinkElement);
    if (name !== "integrity") setAttribute.call(this, name, loads ? local(value) : value);
  };
  const convert = (type, name, converted) => {
    const own = Object.getOwnPropertyDescriptor(type.prototype, name);
    Object.defineProperty(type.prototype, name, { ...own, set(value) { own.set.call(this, converted(value)); } });
  };
  for (const type of [HTMLImageElement, HTMLScriptElement, HTMLIFrameElement, HTMLMediaElement, HTMLSourceElement])
    convert(type, "src", local);
  convert(HTMLLinkElement, "href", local);
  for (const type of [HTMLScriptElement, HTMLLinkElement]) convert(type, "integrity", () => "");

  window.navigation?.addEventListener("navigate", (event) => {
    const url = new URL(event.destination.url);
    if (url.host !== siteHost || url.origin === location.origin || !event.cancelable) return;
    event.preventDefault();
    location.assign(local(url));
  });
})
