"""Prediction with trained weights, its error and its domain. No TensorFlow."""
