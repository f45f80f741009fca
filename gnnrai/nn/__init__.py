"""Torch modules. All samples share one graph, so activations are laid out as [node, sample, channel]."""
