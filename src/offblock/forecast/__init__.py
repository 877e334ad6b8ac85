"""Off-block forecasts: cases, features, models and the backtest."""
