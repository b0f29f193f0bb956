"""What /metrics shows. It needs no secret, so no label names a project."""

from prometheus_client import Counter, Gauge, Histogram

hooks = Counter("cr_hooks", "Requests to /hook.", ["result"])
runs = Counter("cr_runs", "Runs on a merge request that ended.", ["result"])
run_seconds = Histogram(
    "cr_run_seconds", "The time of a run.", buckets=(0.5, 1, 3, 10, 30, 60, 120, 300, 600, 1800)
)
unfinished_tasks = Gauge("cr_unfinished_tasks", "Those of all replicas.", ["task", "state"])
model_tokens = Counter("cr_model_tokens", "Tokens of the reviews.", ["kind"])
model_requests = Gauge("cr_model_requests", "Model requests that are open now.")
failures = Counter("cr_failures", "Tasks other than runs that failed.", ["task"])
last_sweep = Gauge("cr_last_sweep_timestamp_seconds", "When a sweep last found no failure.")
reviewer_starts = Counter("cr_reviewer_starts", "Starts of the process that reviews.")
