"""Reading and writing: FlatBuffers binaries and flatc's JSON."""
