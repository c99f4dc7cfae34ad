"""The tools: one declaration each, with argument reading, the reply budget and cursors."""
