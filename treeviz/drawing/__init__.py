"""Wording, colour and geometry, decided once and handed on as a scene."""
