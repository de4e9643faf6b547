"""What users write and keep: sessions, playbooks and data packages."""
