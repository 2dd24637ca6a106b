"""The Keras networks: building, fitting, export."""
