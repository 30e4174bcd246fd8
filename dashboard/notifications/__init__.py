"""Admins set up notification rules here, preview them, and see what they have sent."""
