"""Changing files: plans, the transaction that applies one, the journal that takes it back, and review."""
