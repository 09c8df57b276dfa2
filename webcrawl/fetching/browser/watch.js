// Runs before a page's own scripts, and keeps what is needed to tell when the page has come to rest.
(() => {
  const LONGEST_TIMER = 5000, LONGEST_CHAIN = 3;
  // In these lists, X is a function or a constructor, X.y a method, and X.* every method.
  // Their promises soon settle, so they are waited for.
  const FINITE = "SubtleCrypto.* WebAssembly.* Blob.* CacheStorage.* Cache.* createImageBitmap";
  // While one of their promises is open, something may yet come.
  const OPEN_ENDED = `fetch Request.* Response.* ReadableStream.* ReadableStreamDefaultReader.* ReadableStreamBYOBReader.*
    Scheduler.* CookieStore.* FontFace.load HTMLImageElement.decode CSSStyleSheet.replace OffscreenCanvas.convertToBlob`;
  // Once one of these is used, an answer may come at any time and with no sign beforehand.
  const UNANNOUNCED = `Worker SharedWorker WebSocket EventSource BroadcastChannel RTCPeerConnection FileReader Audio
    AudioContext OfflineAudioContext DecompressionStream ImageDecoder IDBFactory.* StorageManager.* LockManager.*
    Permissions.* Geolocation.* MediaDevices.* MediaCapabilities.* CredentialsContainer.* ServiceWorkerContainer.* GPU.*
    Navigator.getBattery NavigatorUAData.getHighEntropyValues PerformanceObserver.observe Atomics.waitAsync
    HTMLCanvasElement.toBlob Document.startViewTransition Document.open Document.write History.back History.forward History.go`;
  const ACTS_BY_ITSELF = "video, audio, object, embed, animate, meta[http-equiv=refresh i]";

  const due = new Set(); // what is sure to come
  const possible = new Set(); // what may bring something, or may go on for ever
  const shadows = new WeakMap(), roots = [new WeakRef(document)], scriptsRun = [];
  let changes = 0, events = 0;

  // A proxy still looks native, which libraries check.
  const wrap = (owner, name, call) => {
    owner[name] = new Proxy(owner[name], {
      apply: (native, self, given) => call((...passed) => Reflect.apply(native, self, passed), given, self),
      construct: (native, given, type) => call((...passed) => Reflect.construct(native, passed, type), given),
    });
  };
  const wrapAll = (names, call) => {
    for (const [name, method] of names.split(/\s+/).map((each) => each.split("."))) {
      const owner = method ? window[name]?.prototype ?? window[name] ?? {} : window; // many exist only over https
      const keys = method === "*" ? Object.keys(owner) : [method ?? name];
      for (const key of keys) if (typeof Object.getOwnPropertyDescriptor(owner, key)?.value === "function") wrap(owner, key, call);
    }
  };

  const NativePromise = Promise; // some frameworks put their own in its place
  const keepingPromisesIn = (open) => (native, given) => {
    const result = native(...given);
    if (!(result instanceof NativePromise)) return result;
    open.add(result);
    return result.finally(() => { open.delete(result); events++; });
  };
  wrapAll(FINITE, keepingPromisesIn(due));
  wrapAll(OPEN_ENDED, keepingPromisesIn(possible));
  wrapAll(UNANNOUNCED, (native, given) => (possible.add("an answer"), native(...given)));
  window.navigation?.addEventListener("navigate", (event) => event.destination.sameDocument || possible.add("another page"));

  // A timer that keeps setting another is a clock or a carousel, and need not be content on its way.
  const forget = (key) => { due.delete(key); possible.delete(key); };
  let chain = 0;
  wrapAll("setTimeout", (native, [callback, delay = 0, ...rest]) => {
    if (typeof callback !== "function") return possible.add("a timer given as text"), native(callback, delay);
    const place = chain + 1;
    const id = native(() => {
      forget(id);
      events++;
      chain = place;
      try { callback.apply(window, rest); } finally { chain = 0; }
    }, delay);
    if (delay <= LONGEST_TIMER) (place <= LONGEST_CHAIN ? due : possible).add(id);
    return id;
  });
  wrapAll("setInterval", (native, given) => {
    const id = native(...given);
    if (!(given[1] > LONGEST_TIMER)) possible.add(id);
    return id;
  });
  wrapAll("clearTimeout clearInterval", (native, [id]) => (forget(id), native(id)));

  const { requestAnimationFrame: onFrame } = window;
  for (const kind of ["AnimationFrame", "IdleCallback"]) {
    wrapAll(`request${kind}`, (native, [callback, ...rest]) => {
      const id = native((...given) => { forget(kind + id); events++; callback(...given); }, ...rest);
      possible.add(kind + id);
      return id;
    });
    wrapAll(`cancel${kind}`, (native, [id]) => (forget(kind + id), native(id)));
  }

  // Frameworks pass their work on from one message to the next, and show nothing until the last.
  wrapAll("MessagePort.postMessage", (native, given) => (events++, native(...given)));
  for (const type of ["message", "scroll"]) addEventListener(type, () => events++, true);
  document.addEventListener("load", ({ target }) => { events++; if (target.localName === "script") scriptsRun.push(target.src); }, true);
  const observer = new MutationObserver((records) => {
    events++;
    if (records.some(({ type }) => type !== "attributes")) changes++;
  });
  const observe = (root) => observer.observe(root, { childList: true, characterData: true, attributes: true, subtree: true });
  observe(document);

  // The snapshot needs closed shadow trees too, and a WebGL canvas that still holds its picture.
  wrapAll("Element.attachShadow", (native, given, element) => {
    const root = native(...given);
    shadows.set(element, root);
    roots.push(new WeakRef(root));
    observe(root);
    return root;
  });
  wrapAll("HTMLCanvasElement.getContext", (native, [type, options]) =>
    native(type, /webgl/.test(type) ? { ...options, preserveDrawingBuffer: true } : options));

  let listensToScrolling = false;
  wrapAll("IntersectionObserver", (native, given) => ((listensToScrolling = true), native(...given)));
  wrapAll("EventTarget.addEventListener", (native, given) => {
    listensToScrolling ||= /^(scroll|contentvisibility)/.test(given[0]);
    return native(...given);
  });

  const isBusy = () => document.readyState !== "complete" || due.size > 0;
  const moves = (root) => root?.querySelector(ACTS_BY_ITSELF) || root?.getAnimations().some((each) => each.playState === "running");
  const hasNothingOpen = () =>
    !isBusy() && !possible.size && document.fonts.status === "loaded" && !roots.some((root) => moves(root.deref()));
  const isScrollHook = (each) => each.onscroll || each.onscrollend || each.loading === "lazy";
  const ignoresScrolling = () =>
    !listensToScrolling && !document.querySelector("iframe, frame") && roots.length === 1 && hasNothingOpen() &&
    ![window, document, ...document.querySelectorAll("*")].some(isScrollHook);
  const frame = () => new NativePromise((done) => onFrame(done));

  // Observers of size and position speak only after a frame, so the page is idle if two pass with nothing done.
  const look = async () => {
    const before = events, wasIdle = hasNothingOpen();
    if (wasIdle) await frame(), await frame();
    return { changes, isBusy: isBusy(), isIdle: wasIdle && events === before && hasNothingOpen(), scriptsRun };
  };
  Object.defineProperty(window, "__webcrawl", { value: { shadows, look, ignoresScrolling, state: () => [changes, isBusy()] } });
})();
