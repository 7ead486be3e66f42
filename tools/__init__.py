"""Programs for maintainers. Run each from the root of a checkout: `python -m tools.NAME`."""
