"""From the desk's answers, whatever their keys, to the fleet's own `Row` and `Case`."""
