"""Checking files in child processes that can be killed. Nothing here knows of Azure."""
