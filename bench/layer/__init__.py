"""The benchmark of the two operators that carry a state."""
