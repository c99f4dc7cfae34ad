"""What is ignored and what is denied: pattern syntax, rule files, git's state, and the verdict on a name."""
