from gateway.recovery import open_records as open_records  # TRANSITIONAL
