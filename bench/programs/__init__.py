"""What runs inside a sandbox: its runtime, and the baselines that the product is held against."""
