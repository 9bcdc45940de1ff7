"""The tables that kinds of study share. `kinds.tables()` adds each kind's own."""
