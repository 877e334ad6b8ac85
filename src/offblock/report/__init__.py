"""What all report pages share: their frame, their style and the common charts."""
