"""The expression language: parsers, the text printer and size limits."""
