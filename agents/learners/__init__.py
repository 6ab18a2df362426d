"""The tabular learning algorithms, and the parts that they share."""
