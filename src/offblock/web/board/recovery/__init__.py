"""The Recovery view: plans for one carrier, which an editor revises and accepts."""
