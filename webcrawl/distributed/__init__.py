"""A crawl shared over Redis. The collector keeps the store; workers fetch, render and parse."""
