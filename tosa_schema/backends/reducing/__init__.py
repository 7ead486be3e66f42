"""`reduce`: shrinking a test while a back end fails on it in the same way."""
