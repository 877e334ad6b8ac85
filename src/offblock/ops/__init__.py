"""The record of operations: its schema, rotations, and what was known when."""
