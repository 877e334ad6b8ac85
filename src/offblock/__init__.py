"""When each aircraft will leave, how sure that is, and why."""
