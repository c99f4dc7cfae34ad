"""Roots, the gate that every path passes, the rules of what is visible, and the catalog of files."""
