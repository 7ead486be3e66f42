"""`legalize`: small passes that make a graph fit a target, and their driver."""
