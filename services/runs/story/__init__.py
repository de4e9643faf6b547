"""A stored run, arranged for reading. The window and the exports show it alike."""
