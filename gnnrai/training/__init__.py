"""From a run's plan to trained models: folds, preprocessing, graphs, the training loop and attributions."""
