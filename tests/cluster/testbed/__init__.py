"""A real Slurm cluster in namespaces, with jobpulse installed on it."""
