"""What the commands do to files, with no flags and no printing: find, read, work and write."""
