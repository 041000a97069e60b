"""What the figures are held to, and what they are shown beside."""

USD_PER_MILLION = {"batch": 5.00, "fan_out": 3.50, "trickle": 9.00, "outage": 40.00}
IDLE_USD = 5.00
#: Throughput must reach its ratio; the others must stay under theirs.
RATIOS = {"worker_cpu": 4, "throughput": 8, "cold_start": 2, "latency": 1.5, "read_growth": 1.2}
SHARE_OF_MEMORY = 0.6
DELIVERIES_A_SECOND = {"endpoint": 500, "team": 2000, "stack": 20_000}

#: List prices of hosted senders, for a million events.
HOSTED_USD = {"Outpost": 10, "Svix": 100}
WORKLOAD_NAMES = {"batch": "Batch", "fan_out": "Fan-out", "trickle": "Trickle", "outage": "Outage"}
