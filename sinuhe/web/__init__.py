"""`sinuhe serve`: LibreTranslate's HTTP API, and a page to translate and correct in a browser."""
