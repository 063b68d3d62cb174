"""Why a row gets its prediction, and what would change it."""
