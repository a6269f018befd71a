"""Documents of running text in one language, whose translation replaces that text."""
