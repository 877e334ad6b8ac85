"""The release's number. It stands apart so that a module can read it without importing the whole package."""

__version__ = "0.3.0"
