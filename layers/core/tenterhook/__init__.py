"""The core of Tenterhook, shipped to every function as a Lambda layer."""
