"""Changes that wait for a person: what is shown, who is asked, and writing only what was approved."""
