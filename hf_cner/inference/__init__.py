"""Tagging as a job: in bulk, on Spark, or as a service."""
