"""Migrations as users get them: validated before and after, and verified."""
