# Example rules. They watch the cluster as a whole, and jobpulse itself; its own
# web hooks name the job and the culprit. The scrape job is called "jobpulse".
groups:
  - name: jobpulse
    rules:
      - alert: JobpulseDown
        expr: up{job="jobpulse"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: jobpulsed does not answer, so no job is watched.
      - alert: JobpulseHangLeftRunning
        expr: jobpulse_longest_hang_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: A job has been hung for {{ $value | humanizeDuration }}.
          description: Run `jobpulse jobs` to see which.
      - alert: JobpulseStorageStalls
        expr: sum without (certainty) (jobpulse_open_incidents{kind="io_stall"}) >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} parallel programs are blocked on storage."
      - alert: JobpulseAgentsMissing
        expr: jobpulse_agents < 0.9 * max_over_time(jobpulse_agents[1d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Only {{ $value }} agents are connected.
      - alert: JobpulseWebhookFailing
        expr: jobpulse_webhook_failures > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Alerts do not reach the web hook {{ $labels.webhook }}.
          description: Run `jobpulse doctor` for the cause.
      - alert: JobpulseStoreFailing
        expr: jobpulse_store_backlog > 1000 or increase(jobpulse_store_losses_total[15m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: jobpulsed cannot keep up with its database, or cannot write it.
