"""The wait for a page ends when nothing is open that could change it, and so must see every way to be late."""

import pytest

from tests.support.sites import Answer, html, image, linking, text

pytestmark = pytest.mark.usefixtures("chromium")

# Each shows nothing for several frames, and then calls done().
LATE = {
    "timer": "setTimeout(done, 700)",
    "timer as text": "setTimeout('done()', 120)",
    "chain of timers": "let n = 0; (function next() { ++n < 12 ? setTimeout(next, 10) : done() })()",
    "interval": "const id = setInterval(() => (clearInterval(id), done()), 120)",
    "frames": "(function next() { late() ? done() : requestAnimationFrame(next) })()",
    "idle callbacks": "(function next() { late() ? done() : requestIdleCallback(next, {timeout: 20}) })()",
    "channel": "const {port1, port2} = new MessageChannel();"
    "port1.onmessage = () => late() ? done() : port2.postMessage(0); port2.postMessage(0)",
    "messages": "onmessage = () => late() ? done() : postMessage(0); postMessage(0)",
    "long computing": "let n = 0; const {port1, port2} = new MessageChannel(); port2.postMessage(0);"
    "port1.onmessage = () => { for (const end = Date.now() + 1000; Date.now() < end;);"
    "++n < 8 ? port2.postMessage(0) : done() }",
    "scheduler": "scheduler.postTask(done, {delay: 120})",
    "fetches": "fetch('/slow').then(reply => reply.text()).then(() => fetch('/slow')).then(done)",
    "XMLHttpRequest": "const asking = new XMLHttpRequest(); asking.open('GET', '/slow');"
    "asking.onload = done; asking.send()",
    "script": "document.head.append(Object.assign(document.createElement('script'), {src: '/done.js?script'}))",
    "module": "import('/done.js?module')",
    "style sheet": "document.head.append(Object.assign(document.createElement('link'),"
    "{rel: 'stylesheet', href: '/slow.css', onload: done}))",
    "frame": "document.body.append(Object.assign(document.createElement('iframe'),"
    "{srcdoc: '<script>setTimeout(parent.done, 100)<\\/script>'}))",
    "worker": "new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(0), 40)']))).onmessage = done",
    "database": "(function next() { indexedDB.open('any').onsuccess = () => late() ? done() : next() })()",
    "decryption": """crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']).then(key =>
        crypto.subtle.deriveBits({name: 'PBKDF2', hash: 'SHA-512', salt: new Uint8Array(8), iterations: 2e6}, key, 256))
        .then(done)""",
    "animation": "root.animate({opacity: [0, 1]}, 120).onfinish = done",
    "animation in a shadow tree": "const shadow = end.attachShadow({mode: 'closed'}); shadow.innerHTML = '<p>x';"
    "shadow.firstChild.animate({opacity: [0, 1]}, 120).onfinish = done",
    "intersection": "new IntersectionObserver(([entry]) => entry.isIntersecting && setTimeout(done, 100)).observe(end)",
    "scroll listener": "addEventListener('scroll', () => scrollY > 3000 && done())",
    "scroll property": "onscroll = () => scrollY > 3000 && done()",
    "polling the position": "setInterval(() => scrollY > 3000 && !root.firstChild && done(), 30)",
    "lazy picture": "end.innerHTML = '<img loading=lazy src=/far.png width=9 height=9 onload=done()>'",
}


def test_no_way_of_being_late_is_missed(serve, run):
    routes = {
        f"/{n}": html(f"""<h1 id=root></h1><p style="height: 9000px"></p><div id=end>end</div><script>
            function done() {{ root.textContent = {name!r} }}
            onload = () => {{ const began = Date.now(), late = () => Date.now() - began > 120; {script} }}</script>""")
        for n, (name, script) in enumerate(LATE.items())
    }
    slow = {"/slow": ("", "text/plain"), "/slow.css": ("", "text/css"), "/done.js": ("done()", "text/javascript")}
    others = {path: Answer(*answer, pause=0.4) for path, answer in slow.items()} | {"/far.png": image(1)}
    site = serve(routes | others | {"/": linking(*routes).replace("<body>", "<h1>list</h1>")})
    assert set(run.crawl("scrape", site.url, css="h1", depth=1, render="always").column("value")) == {*LATE, "list"}


def test_what_is_watched_works_as_ever(serve, run):
    script = """class Own extends Worker {}
        const facts = [/native code/.test(fetch), new Own("/empty.js") instanceof Own, Worker.name, setTimeout.length];
        fetch("/empty").then(reply => reply.json()).catch(error => root.textContent = [...facts, error.name])"""
    site = serve({"/": html(f"<h1 id=root></h1><script>{script}</script>"), "*": text("")})
    assert run.crawl("scrape", site.url, css="h1", render="always").column("value") == [
        "true,true,Worker,1,SyntaxError"
    ]
