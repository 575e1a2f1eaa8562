"""The plug-in for PyTorch."""
