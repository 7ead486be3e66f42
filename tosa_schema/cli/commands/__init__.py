"""A module for each command, named as the command is. It parses flags, makes a call and prints."""
