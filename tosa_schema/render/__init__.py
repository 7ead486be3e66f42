"""A graph for people to read: `outline` says what is shown, and `listing`, `dot` and `svg` how."""
