"""Starting a crawl: finding the project and its spider, and running it from a command or a script."""
