"""What users write and keep: sessions, playbooks, data packages, check suites and models."""
