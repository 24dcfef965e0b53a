"""Tables in text, Excel and Parquet, whatever their columns mean."""
