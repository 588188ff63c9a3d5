"""Base classes for presets that share a language, such as the JavaScript or Python test tools."""
