"""File formats, behind one registry."""
