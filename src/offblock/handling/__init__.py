"""The ground-handling process: its Petri net, critical path, what-ifs and time until ready."""
