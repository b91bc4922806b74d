"""One module for each export format, with `write(document) -> bytes`."""
