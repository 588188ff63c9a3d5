"""The built-in presets, one folder for each test tool. They register as entry points, as third-party presets do."""
