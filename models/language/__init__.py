"""Language models, behind the engine's sampler interface."""
