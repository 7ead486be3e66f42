"""The steps of `legalize`, one file to a family. `table.py` lists them."""
