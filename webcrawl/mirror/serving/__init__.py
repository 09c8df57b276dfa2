"""A mirror over http on loopback, where its scripts work as they did on the site."""
