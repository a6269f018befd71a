"""What a `Translator` does around the decoder: memory, glossary, corrections, markup and explanations."""
