"""What stands behind a translation: links, confidence and alternatives."""
