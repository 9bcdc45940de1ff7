telemetry:
  enabled: false

nux:
  enabled: false

# A fit runs a process per chain, so more runs at once would only compete for the cores.
concurrency:
  runs:
    max_concurrent_runs: 2

# Steps write to the event log. Capturing their output too would start extra processes per run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
