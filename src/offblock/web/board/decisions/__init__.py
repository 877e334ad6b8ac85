"""The logbook on the board: declaring disruptions, listing decisions, taking them back, and the shift note."""
