"""From a request to a response: HTTP, local files, the browser, cookies, the address guard and the host limiter."""
