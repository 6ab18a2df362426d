"""Drawing a problem that has no map: along one axis, on two, or as a graph."""
