"""The append-only event store, and the way from its events to Operations and back."""
