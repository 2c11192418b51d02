"""What all algorithms learn with: the network in PyTorch, its optimizer, its opponents and its fellow processes."""
