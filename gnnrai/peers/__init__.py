"""Other methods, to compare the networks with. Each maps a fit's input to logits [sample, class]."""
