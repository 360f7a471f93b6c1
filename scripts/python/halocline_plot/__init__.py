"""Draws what halocline writes. Importing the package itself needs only the standard library."""
