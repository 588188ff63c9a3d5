"""The steps that are the same for every runner: launch, parse, locate, correct."""
