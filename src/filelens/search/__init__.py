"""Query, plan, candidates, scan, hits; and the index that narrows the candidates."""
