"""One module for each pair of adjacent versions, which lists its `CHANGES`."""
