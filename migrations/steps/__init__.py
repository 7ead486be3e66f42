"""One module for each pair of adjacent versions, with the `STEP` that lists its changes."""
