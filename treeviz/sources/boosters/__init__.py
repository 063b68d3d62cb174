"""XGBoost, LightGBM and CatBoost, live or saved. No library is needed to read its files."""
