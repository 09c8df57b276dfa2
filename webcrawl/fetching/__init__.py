"""From a pending URL in the store to a response: scheduler, host gate, HTTP, local files and the browser."""
