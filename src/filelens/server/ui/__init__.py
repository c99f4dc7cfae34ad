"""The web UI: its static files, and the JSON API behind each page."""
