"""Judges the tables of whole libraries from outside, with gcc."""
