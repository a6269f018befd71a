"""A program's messages in one language, by key. Their translation is the same file with other texts."""
