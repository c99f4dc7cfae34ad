"""Ranks files and passages for a question in plain words."""
