"""Reading what happened: deliveries, attempts, explanations and statistics."""
