"""The Problem, its readers and writers, and the gallery."""
