---
detect: {quiet_after: 90 s, "pause_factor": 1.5}
daemon.admins: [ada, "@ops"]
web: {listen: "[::1]:80", url: 'https://head.example/jp/'}
action:
	command: [scancel, "{job}", "--nodes={nodes}", "{{x}}"]
webhooks:
  chat:
    url: https://chat.example/hook  # a comment
    kinds:
      - crash
      - deadlock
retention.max_size: 2 GB
