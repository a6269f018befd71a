"""The files that translators keep their work in: tables, TMX, XLIFF and PO."""
