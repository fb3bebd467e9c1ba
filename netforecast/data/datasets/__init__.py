"""The bundled networks' files, and simulated networks."""
