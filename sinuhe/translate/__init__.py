"""Text or a document in, a translation out."""
