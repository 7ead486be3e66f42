"""Round trips of generated graphs through a serializer. Only `search` needs Hypothesis."""
