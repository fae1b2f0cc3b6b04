"""The end-to-end benchmark: a whole model, stock and patched."""
