"""Changes to text in memory: finding the place, splicing bytes, and showing the difference."""
