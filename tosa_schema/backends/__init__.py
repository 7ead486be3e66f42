"""Back ends under test: running one, judging it, and shrinking what it fails on."""
