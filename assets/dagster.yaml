telemetry:
  enabled: false

nux:
  enabled: false

# A fit runs a process per chain, so more studies at once would only compete for the cores.
concurrency:
  pools:
    granularity: run
    default_limit: 2

# Runs that a power cut left behind would otherwise hold their places in the pool for ever.
run_monitoring:
  enabled: true
  max_runtime_seconds: 43200

# Steps write to the event log. Capturing their output too would start extra processes per run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
