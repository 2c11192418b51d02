"""What all algorithms learn with: the network in PyTorch, samples, the optimizer, opponents and other processes."""
