"""Tasks, a run's log, curves and comparisons. Nothing here needs PyTorch."""
