# Sums uncompressed callgrind profiles, less the calls that enter the simulated adapter.
/^totals:/ { total += $2 }
/^ob=/ { in_adapter = /libibverbs/ }
/^cob=/ { calls_adapter = /libibverbs/ }
/^calls=/ {
  getline
  if (calls_adapter && !in_adapter) total -= $2
  calls_adapter = 0
}
END { print total }
