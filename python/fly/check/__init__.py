"""The fly-check command. See docs/tasks.md."""
