"""Changes on disk: system calls, locks, the journal, and the transaction that is made of them."""
