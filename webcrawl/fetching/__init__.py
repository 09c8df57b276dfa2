"""From a pending URL in the store to a response: scheduler, host limiter, HTTP, local files and the browser."""
