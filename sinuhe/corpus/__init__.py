"""Users' text: reading, tokenising, casing and cleaning it, and holding it as arrays."""
