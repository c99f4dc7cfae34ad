"""The definitions in a source file, found with tree-sitter."""
