"""Readers that turn anything a user has into a model. A library's quirks end here."""
