"""The live service: events in over HTTP or from a folder, forecasts and the departure board out."""

from offblock.live.server import serve

__all__ = ["serve"]
