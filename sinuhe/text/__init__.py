"""One segment: tokens, case, spacing, markup and access keys."""
