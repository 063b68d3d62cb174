"""What a picture says: numbers, conditions, figures and captions."""
