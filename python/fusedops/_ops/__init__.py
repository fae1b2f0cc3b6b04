"""Each family of operators: its functions, and its rules for PyTorch."""
